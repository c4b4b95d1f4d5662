# The quickest way, on Spark, to a model that ranks the rows well.
data:
  label: income
train:
  rounds: 6
platform:
  runner: spark
  parallelism: 2
tune:
  floor: {auc: 0.9} # the study raises it to just below what the untuned job reaches
  time: 40s
  space:
    train.learning_rate: {min: 0.0004, max: 0.04, log: true}
    train.batch_size: [64, 128, 256, 512]
    train.epochs: {min: 2, max: 32, log: true}
    model.dropout: {min: 0, max: 0.4}
    model.hidden: [[32, 16], [64, 32], [128, 64]]

    train.workers: [1, 2]
    train.sync: [rounds, average, allreduce]
    train.compression: [none, bf16]
    train.rounds: {min: 1, max: 8, log: true}
    platform.threads: [1, 2]
