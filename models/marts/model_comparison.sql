-- One row per rated benchmark, metric and two models, with Holm's adjustment of the p-value: the
-- k-th smallest of m is multiplied by m - k + 1, and never falls. Comparisons with static vectors
-- are a family of their own.
with differences as (select * from {{ ref('int_final_differences') }}),

multiplied as (
    select
        *,
        p_value * count(p_value) over (
            partition by benchmark, metric, has_static order by p_value desc
        ) as p_multiplied
    from differences
)

select
    * exclude (p_multiplied, has_static),
    case
        when p_value is not null
            then least(1, max(p_multiplied) over (
                partition by benchmark, metric, has_static order by p_value
            ))
    end as p_holm,
    has_static
from multiplied
order by benchmark, metric, model_a, model_b
