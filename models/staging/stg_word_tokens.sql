with word_tokens as (select * from {{ source('store', 'word_tokens') }})

select
    model,
    word,
    tokens,
    len(tokens)::integer as n_tokens,
    absent_steps,
    zero_steps,
    n_tokens > 0 and absent_steps = 0 and zero_steps = 0 as is_at_every_step
from word_tokens
