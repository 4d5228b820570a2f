with word_tokens as (select * from {{ ref('stg_word_tokens') }}),

words as (select * from {{ source('store', 'words') }}),

shared_vectors as (
    select
        model,
        tokens,
        list(word order by word) as words
    from word_tokens
    inner join words using (word)
    where n_tokens > 0 and role <> 'sense'
    group by all
    having count(*) > 1
)

select
    model,
    word,
    role,
    is_own,
    tokens,
    n_tokens,
    absent_steps,
    case
        when role <> 'sense' then list_filter(shared_vectors.words, lambda other: other <> word)
    end as same_vector_as,
    zero_steps
from word_tokens
inner join words using (word)
left join shared_vectors using (model, tokens)
order by model, word
