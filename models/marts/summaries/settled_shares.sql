-- One row per checkpoint of a run: the share of its words that have settled by then.
with settling as (select * from {{ ref('word_settling') }}),

checkpoints as (select * from {{ ref('stg_checkpoints') }}),

counts as (
    select
        model,
        settled_step,
        count(*) as n_words
    from settling
    where settled_step is not null
    group by all
)

select
    model,
    step,
    sum(if(settled_step <= step, counts.n_words, 0)) / sum(counts.n_words) as settled,
    sum(counts.n_words)::bigint as n_words
from checkpoints
inner join counts using (model)
group by all
order by model, step
