-- The surprisals of each run of several steps, numbered so as to fill a matrix. A word is
-- spelled out at its last step alone.
with surprisals as (select * from {{ ref('word_surprisal') }}),

words as (
    select
        model,
        word,
        max(step) as last_step,
        row_number() over (partition by model order by word) - 1 as word_number
    from surprisals
    group by model, word
    having count(*) > 1
)

select
    model,
    word_number,
    step,
    if(step = last_step, word, null) as word,
    surprisal,
    chance
from surprisals
inner join words using (model, word)
