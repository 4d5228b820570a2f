-- One row per checkpoint, benchmark, baseline and metric: how differently the checkpoint and the
-- baseline rank the benchmark's pairs. It is built a batch of checkpoints at a time.
{{ config(post_hook="{{ wordtrace.add_other_batches(ref('int_batches')) }}") }}

with similarities as (select * from {{ ref('int_similarities') }}),

ratings as (select * from {{ ref('int_ratings') }}),

batch as (
    select model, step from {{ ref('int_batches') }}
    where batch = coalesce(getvariable('batch'), 0)
),

counterparts as (
    select * from {{ ref('int_baseline_counterparts') }}
    semi join batch using (model, step)
),

needed as (
    select * from batch
    union
    select other_model, other_step from counterparts
),

lists as (
    select
        model,
        step,
        benchmark,
        metric,
        list(similarity order by pair_id) as scores
    from similarities
    semi join needed using (model, step)
    group by all
),

comparisons as (
    select
        own.*,
        name as baseline,
        other_model as baseline_model,
        other.scores as baseline_scores
    from lists as own
    inner join counterparts using (model, step)
    inner join lists as other
        on
            other_model = other.model
            and other_step = other.step
            and own.benchmark = other.benchmark
            and own.metric = other.metric
    union all
    select
        lists.*,
        'human' as baseline,
        null as baseline_model,
        ratings as baseline_scores
    from lists
    semi join batch using (model, step)
    inner join ratings using (benchmark)
)

select
    model,
    step,
    benchmark,
    baseline,
    metric,
    baseline_model,
    unnest(rank_agreement(scores, baseline_scores))
from comparisons
order by model, step, benchmark, baseline, metric
