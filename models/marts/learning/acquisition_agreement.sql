-- One row per two runs of a group: whether they learn the words in the same order.
with ages as (
    select * from {{ ref('word_acquisition') }}
    inner join {{ ref('models') }} using (model)
)

select
    model_group,
    a.model as model_a,
    b.model as model_b,
    count(*)::integer as n_words,
    avg((a.status = b.status)::integer) as same_status,
    count(a.acquired_step + b.acquired_step)::integer as n_acquired,
    spearman(list(a.acquired_step order by word), list(b.acquired_step order by word)) as spearman,
    10 ** median(abs(log10(a.acquired_step / b.acquired_step))) as median_ratio
from ages as a
inner join ages as b using (model_group, word)
where a.size_rank < b.size_rank
group by model_group, a.model, b.model
order by all
