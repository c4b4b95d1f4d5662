# A 784-256-128-10 perceptron for Fashion-MNIST:
#   gradbeam train examples/fashion-mlp.yaml --data $FASHION_MNIST/train-images-idx3-ubyte.gz --out runs/fashion-mlp
model:
  layers:
    - flatten
    - {type: dense, units: 256, activation: relu}
    - {type: dense, units: 128, activation: relu}
    # The last layer, one output for each class, is always added.
train:
  epochs: 10
  batch_size: 128
  optimizer: adam
  learning_rate: 0.001
