-- One row per model and baseline that has vectors: the words that both have.
with baselines as (
    select distinct
        model,
        name as baseline,
        other_model as baseline_model
    from {{ ref('int_baseline_counterparts') }}
),

vocabulary as (
    select * from {{ ref('int_vocabulary') }}
    where is_usable and word = stand_in
)

select
    baselines.*,
    list(own.word order by own.word) as words
from baselines
inner join vocabulary as own using (model)
inner join vocabulary as other on baseline_model = other.model and own.word = other.word
group by all
