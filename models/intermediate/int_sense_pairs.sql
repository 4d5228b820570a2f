-- One row per hidden layer and two senses of a word, with the names that they are stored under.
with senses as (select * from {{ source('store', 'senses') }}),

known as (
    select
        model,
        word as tracked_as
    from {{ ref('stg_word_tokens') }}
    where n_tokens > 0
)

select
    model,
    a.word,
    a.sense as sense_a,
    b.sense as sense_b,
    a.tracked_as as tracked_a,
    b.tracked_as as tracked_b
from senses as a
inner join known using (tracked_as)
inner join senses as b on a.word = b.word and a.sense < b.sense
