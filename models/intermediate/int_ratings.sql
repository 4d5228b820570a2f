-- One row per rated benchmark: people's ratings of its scored pairs, in the pairs' order.
select
    benchmark,
    list(score order by pair_id) as ratings
from {{ ref('pair_coverage') }}
where is_common and score is not null
group by benchmark
