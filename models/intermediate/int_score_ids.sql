-- One row per checkpoint, benchmark and metric, naming its list of the scored pairs' similarities.
with tasks as (select * from {{ ref('int_tasks') }}),

metrics (metric, measure, list_number) as (
    values
        ('ktcos', 'pair_scores', 1),
        ('ktkt', 'pair_scores', 2),
        ('ktstd', 'standardized_cosines', 1)
)

select
    model,
    step,
    subject as benchmark,
    metric,
    task_id,
    list_number,
    task_id || metric as list_id
from tasks
inner join metrics using (measure)
