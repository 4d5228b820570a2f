-- One row per run and word: its change from the first step to the final one, beside what would
-- pass for change: the difference between two seeds, and a low frequency.
with changes as (select * from {{ ref('int_changes') }}),

frequencies as (select * from {{ ref('int_frequencies') }}),

over_training as (
    select * from changes
    where counterpart = 'first'
),

between_seeds as (
    select
        model,
        word,
        distance as seed_distance,
        neighbor_overlap as seed_neighbor_overlap
    from changes
    where counterpart = 'seed'
)

select
    model,
    word,
    distance,
    neighbor_overlap,
    toward,
    away,
    rank,
    never_learned,
    seed_distance,
    seed_neighbor_overlap,
    frequency
from over_training
left join between_seeds using (model, word)
left join frequencies using (word)
order by model, rank, word
