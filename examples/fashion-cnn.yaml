# Two convolutions for Fashion-MNIST:
#   gradbeam train examples/fashion-cnn.yaml --data $FASHION_MNIST/train-images-idx3-ubyte.gz --out runs/fashion-cnn
model:
  layers:
    - {type: conv, filters: 32, kernel: 3, padding: same, activation: relu}
    - {type: maxpool, kernel: 2}
    - {type: conv, filters: 64, kernel: 3, padding: same, activation: relu}
    - {type: maxpool, kernel: 2}
    - flatten
    - {type: dense, units: 128, activation: relu}
    # The last layer, one output for each class, is always added.
train:
  epochs: 8
  batch_size: 128
  optimizer: adam
  learning_rate: 0.001
