-- One row per checkpoint and question file: the sums over its sections.
select
    model,
    step,
    benchmark,
    sum(n_listed)::bigint as n_listed,
    sum(n_questions)::bigint as n_questions,
    sum(n_correct)::bigint as n_correct,
    max(n_candidates) as n_candidates,
    sum(n_correct) / nullif(sum(n_questions), 0) as accuracy
from {{ ref('analogy_accuracy') }}
group by all
order by model, step, benchmark
