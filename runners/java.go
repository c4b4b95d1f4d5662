package runners

import (
	"context"

	"github.com/gradbeam/gradbeam/runners/internal/jvm"
)

// JavaVersion gives the version, such as 17.0.15, of the Java that Flink and
// Spark would be started with: that in JAVA_HOME, or else on the path.
func JavaVersion(ctx context.Context) (string, error) { return jvm.Version(ctx) }
