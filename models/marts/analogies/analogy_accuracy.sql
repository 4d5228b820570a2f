-- One row per checkpoint and section of analogies, also where no question could be asked.
with marks as (select * from {{ ref('int_analogy_marks') }}),

sections as (
    select
        benchmark,
        section,
        count(*) as n_listed
    from {{ source('store', 'questions') }}
    group by all
),

candidate_counts as (
    select
        model,
        count(*) as n_candidates
    from {{ ref('candidates') }}
    group by model
)

select
    model,
    step,
    benchmark,
    section,
    n_listed,
    coalesce(n_asked, 0) as n_questions,
    coalesce(n_right, 0) as n_correct,
    coalesce(candidate_counts.n_candidates, 0) as n_candidates,
    n_right / n_asked as accuracy
from {{ ref('stg_checkpoints') }}
cross join sections
left join marks using (model, step, benchmark, section)
left join candidate_counts using (model)
order by model, step, benchmark, section
