-- One row per run: how much its typical word changed.
select
    model,
    count(*) as n_words,
    median(distance) as distance,
    median(seed_distance) as seed_distance
from {{ ref('word_change') }}
group by model
order by model
