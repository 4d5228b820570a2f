-- One row per run: how straight its words move.
select
    model,
    median(straightness) as straightness,
    quantile_cont(straightness, 0.25) as lower_quartile,
    quantile_cont(straightness, 0.75) as upper_quartile,
    count(*) as n_words,
    max(n_steps) as n_steps
from {{ ref('word_paths') }}
where word_paths.straightness is not null
group by model
order by model
