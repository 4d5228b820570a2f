-- One row per model: the words over which `ktstd` standardises each dimension, if it is a metric.
with candidates as (
    select * from {{ ref('candidates') }}
    where {{ wordtrace.wants('geometry') | lower }}
)

select
    model,
    coalesce(list(word order by word) filter (word is not null), []) as words
from {{ ref('models') }}
left join candidates using (model)
group by model
