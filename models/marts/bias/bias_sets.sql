-- One row per word of a bias test's sets, and whether the test could use it.
with listed as (select * from {{ source('store', 'bias_words') }}),

sets as (select * from {{ ref('int_bias_sets') }})

select
    test,
    role,
    word_set,
    position,
    word,
    list_contains(
        case role
            {% for role in ['x', 'y', 'a', 'b', 'plus', 'minus'] %}
                when '{{ role }}' then sets.{{ role }}_words
            {% endfor %}
        end,
        word
    ) as used
from listed
inner join sets using (test)
order by test, role, position
