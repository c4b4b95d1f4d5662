package job

import "github.com/gradbeam/gradbeam/internal/predictor"

// Predict says how predict puts a model to work. Training ignores it.
type Predict = predictor.Setup
