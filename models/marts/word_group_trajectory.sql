with trajectories as (select * from {{ ref('word_trajectory') }}),

word_groups as (select * from {{ source('store', 'word_groups') }}),

-- A curve rests on the same words at every step.
whole as (
    select * from {{ ref('stg_word_tokens') }}
    where is_at_every_step
)

select
    model,
    step,
    word_group,
    count(cosine_to_final) as n_words,
    avg(cosine_to_final) as cosine_to_final
from trajectories
inner join word_groups using (word)
semi join whole using (model, word)
group by all
order by all
