-- One row per checkpoint: the mean over the words that its run has scored at every step.
select
    model,
    step,
    count(*)::integer as n_words,
    avg(words.surprisal) as surprisal,
    avg(words.surprisal) - 1.96 * stddev_samp(words.surprisal) / sqrt(n_words) as surprisal_low,
    avg(words.surprisal) + 1.96 * stddev_samp(words.surprisal) / sqrt(n_words) as surprisal_high,
    avg(chance) as chance
from {{ ref('int_steady_surprisal') }} as words
group by model, step
order by model, step
