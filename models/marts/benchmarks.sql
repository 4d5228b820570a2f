with benchmarks as (select * from {{ source('store', 'benchmarks') }}),

counts as (
    select
        benchmark,
        count(*) as n_pairs,
        count(*) filter (scored) as n_scored
    from {{ ref('pair_coverage') }}
    group by benchmark
)

select
    benchmark,
    position,
    score_column,
    n_pairs,
    n_scored,
    notes,
    in_context
from benchmarks
inner join counts using (benchmark)
order by position
