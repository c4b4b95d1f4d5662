# The most accurate perceptron that four epochs give.
model: mlp
train:
  epochs: 4
tune:
  objective: quality
  time: 35s
  space:
    train.learning_rate: {min: 0.0002, max: 0.02, log: true}
    train.batch_size: [64, 128, 256, 512]
    train.weight_decay: {min: 0.001, max: 0.4, log: true}
    model.dropout: {min: 0, max: 0.4}
    model.hidden: [[128, 64], [256, 128], [512, 256]]

    train.workers: [1, 2, 4]
    train.sync: [rounds, average, allreduce]
    train.compression: [none, bf16]
    train.rounds: {min: 4, max: 24, log: true}
    platform.threads: [1, 2]
    data.block_mb: [default, 2]
