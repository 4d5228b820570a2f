-- One row per row of `pair_similarity` and metric of the study's own, at the checkpoints that the
-- metric covers.
with given as (
    {% for name in wordtrace.own_metrics() %}
        select
            model::varchar as model,
            step::bigint as step,
            benchmark::varchar as benchmark,
            pair_id::integer as pair_id,
            '{{ name }}' as metric,
            nullif(similarity::double, 'nan') as similarity
        from {{ ref(name) }}
        union all
    {% endfor %}
    select
        null::varchar as model,
        null::bigint as step,
        null::varchar as benchmark,
        null::integer as pair_id,
        null::varchar as metric,
        null::double as similarity
    where false
),

covered as (
    select distinct
        model,
        step,
        benchmark,
        metric
    from given
    where similarity is not null
)

select
    model,
    step,
    benchmark,
    pair_id,
    metric,
    case
        when count(*) over (partition by model, step, benchmark, pair_id, metric) > 1
            then error(format('The metric {} has a pair twice at step {}.', metric, step))
        -- A curve rests on one set of pairs, so a pair that lacks a value once has none.
        when bool_and(similarity is not null) over (partition by model, benchmark, pair_id, metric)
            then similarity
    end as similarity
from {{ ref('pair_similarity') }}
inner join covered using (model, step, benchmark)
left join given using (model, step, benchmark, pair_id, metric)
