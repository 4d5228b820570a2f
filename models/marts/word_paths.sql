-- One row per run and word that it has all along its path: how straight the word moves.
with movement as (select * from {{ ref('int_word_movement') }}),

legs as (
    select * from {{ ref('int_path_counterparts') }}
    where name = 'previous'
),

paths as (
    select
        model,
        word,
        count(*) + 1 as n_steps,
        sum(distance_to_previous) as path_length,
        max(distance_to_first) as displacement
    from movement
    semi join legs using (model, step)
    group by all
    having count(distance_to_previous) = count(*)
)

select
    *,
    least(displacement, path_length) / nullif(path_length, 0) as straightness
from paths
order by model, word
