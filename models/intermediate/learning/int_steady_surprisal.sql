-- The words that a run has scored at every step, so that its curve rests on one set of words.
with surprisals as (select * from {{ ref('word_surprisal') }}),

runs as (
    select
        model,
        count(distinct step) as n_steps
    from surprisals
    group by model
),

words as (
    select
        model,
        word,
        count(*) as n_steps
    from surprisals
    group by model, word
),

steady as (
    select * from words
    semi join runs using (model, n_steps)
)

select * from surprisals
semi join steady using (model, word)
