-- One row per model and word that it knows. Words that fall on one vector (Paris and paris, in
-- an uncased model) count once: `stand_in` is the one that stands for them all.
with word_tokens as (select * from {{ ref('stg_word_tokens') }}),

words as (select * from {{ source('store', 'words') }}),

settings as (select * from {{ source('store', 'settings') }}),

known as (
    select
        model,
        word,
        tokens,
        role,
        vocabulary_rank,
        is_at_every_step and (n_tokens = 1 or subwords = 'mean') as is_usable
    from word_tokens
    inner join words using (word)
    cross join settings
    where n_tokens > 0 and role <> 'sense'
),

shared as (
    select
        *,
        count(*) filter (is_usable) over (partition by word)
        = (select count(distinct model) from {{ ref('stg_checkpoints') }}) as is_shared
    from known
)

select
    * exclude (tokens),
    first(word) over (
        partition by model, tokens order by not is_shared, word <> tokens[1], word
    ) as stand_in
from shared
