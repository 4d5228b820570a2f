-- Up to a hundred pairs for each model, drawn by a hash from words that nothing in the study pairs.
with background as (select * from {{ source('store', '_background') }}),

pairs as (select * from {{ source('store', 'pairs') }}),

-- A study's few words are often related. It then has background words, which are not.
words as (
    select
        model,
        word,
        [word] as tokens,
        false as is_tracked
    from background
    union all
    select
        model,
        word,
        tokens,
        true as is_tracked
    from {{ ref('word_tokens') }}
    where n_tokens > 0 and absent_steps + zero_steps = 0 and role <> 'sense'
),

drawn as (
    select * from words
    qualify row_number() over (partition by model order by is_tracked, len(tokens), md5(word)) <= 40
),

listed as (
    select
        least(word_a, word_b) as word_a,
        greatest(word_a, word_b) as word_b
    from pairs
),

possible as (
    select
        model,
        a.word as word_a,
        b.word as word_b
    from drawn as a
    inner join drawn as b using (model)
    where a.word < b.word and not list_has_any(a.tokens, b.tokens)
)

select * from possible
anti join listed using (word_a, word_b)
qualify row_number() over (partition by model order by md5(word_a || ' ' || word_b)) <= 100
