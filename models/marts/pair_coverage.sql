-- One row per benchmark and pair. A rated pair is scored when every model has both words at every
-- step, so that all curves rest on the same pairs. One of the study's own needs only one model.
-- A word in a sentence is in `word_tokens` only for the models that take part in its benchmark.
with pairs as (select * from {{ source('store', 'pairs') }}),

benchmarks as (select * from {{ source('store', 'benchmarks') }}),

word_tokens as (select * from {{ ref('stg_word_tokens') }}),

models as (select * from {{ ref('models') }}),

settings as (select * from {{ source('store', 'settings') }}),

pair_words as (
    select
        benchmark,
        pair_id,
        score is not null as is_rated,
        in_context,
        unnest(list_distinct([word_a, word_b])) as word
    from pairs
    inner join benchmarks using (benchmark)
),

obstacles as (
    select
        benchmark,
        pair_id,
        word,
        model,
        is_rated,
        case
            when n_tokens = 0 then 'unknown to'
            when is_rated and not in_context and n_tokens > 1 and subwords = 'skip'
                then 'several tokens in'
            when absent_steps > 0 then 'not stored at every step of'
            when zero_steps > 0 then 'a zero vector at some steps of'
        end as obstacle
    from pair_words
    inner join word_tokens using (word)
    cross join settings
),

by_word as (
    select
        benchmark,
        pair_id,
        word,
        obstacle,
        case
            when count(*) > 1 and count(*) = (select count(*) from models) then 'all models'
            else string_agg(model, ', ' order by size_rank)
        end as culprits
    from obstacles
    inner join models using (model)
    where obstacle is not null
    group by all
),

reasons as (
    select
        benchmark,
        pair_id,
        string_agg(format('"{}" is {} {}', word, obstacle, culprits), '; ' order by word, obstacle)
            as reason,
        max(format('a word is {} {}', obstacle, culprits)) as cause
    from by_word
    group by all
),

known_to_a_model as (
    select
        benchmark,
        pair_id
    from obstacles
    where not is_rated
    group by benchmark, pair_id, model
    having bool_and(obstacle is distinct from 'unknown to')
)

select
    benchmark,
    pair_id,
    word_a,
    word_b,
    score,
    reason is null or (benchmark, pair_id) in (select * from known_to_a_model) as scored,
    reason,
    cause,
    reason is null as is_common
from pairs
left join reasons using (benchmark, pair_id)
order by benchmark, pair_id
