-- One row per rated benchmark, metric and two models: how their final steps' distances from people
-- differ, on the same pairs.
with similarities as (select * from {{ ref('int_similarities') }}),

models as (select * from {{ ref('models') }}),

finals as (
    select
        model,
        size_rank,
        is_static,
        benchmark,
        metric,
        list(similarity order by pair_id) as scores
    from similarities
    inner join models using (model)
    where step = final_step
    group by all
)

select
    benchmark,
    metric,
    a.model as model_a,
    b.model as model_b,
    unnest(distance_difference(a.scores, b.scores, ratings)),
    a.is_static or b.is_static as has_static
from finals as a
inner join finals as b using (benchmark, metric)
inner join {{ ref('int_ratings') }} using (benchmark)
where a.size_rank < b.size_rank
