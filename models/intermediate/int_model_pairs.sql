-- One row per model and scored pair that it knows both words of.
with coverage as (select * from {{ ref('pair_coverage') }}),

known as (
    select * from {{ ref('stg_word_tokens') }}
    where n_tokens > 0
)

select
    a.model,
    benchmark,
    pair_id,
    word_a,
    word_b,
    len(list_intersect(a.tokens, b.tokens))::integer as shared_tokens
from coverage
inner join known as a on word_a = a.word
inner join known as b on word_b = b.word and a.model = b.model
where scored
