-- One row per bias test, with its sets of words as lists: the targets x and y, the attributes a
-- and b, and the two sides of the pairs that give its direction.
with listed as (select * from {{ source('store', 'bias_words') }}),

-- The words that every model has at every step, so that all curves rest on the same words.
everywhere as (
    select word
    from {{ ref('stg_word_tokens') }}
    where is_at_every_step
    group by word
    having count(*) = (select count(*) from {{ ref('models') }})
),

usable as (
    select * from listed
    semi join everywhere using (word)
    -- A direction takes only whole pairs.
    qualify
        role not in ('plus', 'minus')
        or count(*) filter (role in ('plus', 'minus')) over (partition by test, position) = 2
),

tests as (
    select
        test,
        min(word_set) filter (role = 'x') as x_name,
        min(word_set) filter (role = 'y') as y_name
    from listed
    group by test
)

select
    {% for role in ['x', 'y', 'a', 'b', 'plus', 'minus'] %}
        coalesce(list(word order by position) filter (role = '{{ role }}'), [])
            as {{ role }}_words,
    {% endfor %}
    tests.*
from tests
left join usable using (test)
group by all
