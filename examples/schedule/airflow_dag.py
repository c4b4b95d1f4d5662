"""An Airflow 3 DAG that scores each day's sales into that day's partition, past days included."""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# Airflow fills in {{ ds }}, the day on which the run is due. gradbeam fills in {date-1}, the day before.
PREDICT = """
gradbeam predict --model hdfs://nn/models/churn.onnx \
  --data 'hdfs://nn/sales/day={date-1}' --out 'hdfs://nn/scores/day={date-1}' --date {{ ds }} \
  --keep id --format parquet --json
"""

with DAG("churn_scores", schedule="30 2 * * *", start_date=datetime(2026, 3, 1, tzinfo=UTC), catchup=True):
    # The last line of output, which --json makes the counts and the drift, becomes the task's XCom.
    BashOperator(task_id="predict", bash_command=PREDICT, retries=3, retry_delay=timedelta(minutes=3))
