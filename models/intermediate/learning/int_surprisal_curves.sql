-- The surprisals of each run of several steps, numbered so as to fill a matrix.
with surprisals as (select * from {{ ref('word_surprisal') }}),

words as (
    select
        model,
        word,
        arg_max(chance, step) as chance,
        row_number() over (partition by model order by word) - 1 as word_number
    from surprisals
    group by model, word
    having count(*) > 1
)

select
    model,
    word_number,
    step,
    word,
    surprisal,
    words.chance
from surprisals
inner join words using (model, word)
