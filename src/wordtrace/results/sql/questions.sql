-- Any two tracked words, at every checkpoint of every model.
create macro trajectory(word_a, word_b) as table
    with vectors as (
        select
            model,
            step,
            tokens_seen,
            vector(model, step, word_a) as a,
            vector(model, step, word_b) as b
        from checkpoints
        where status = 'ok'
    ),

    asked_words as (select unnest([word_a, word_b]) as asked),

    untracked as (
        select min(asked) as asked
        from asked_words
        where nfc_normalize(trim(asked)) not in (select word from word_tokens)
    )

    select
        model,
        step,
        tokens_seen,
        cosine(a, b) as cosine,
        kendall_tau(a, b) as kendall_tau
    from vectors
    where (
        select
            if(asked is null, true, error(
                '"'
                || asked
                || '" is not tracked. Add it to `words` in study.yml, then `wordtrace run`.'
            ))
        from untracked
    )
    order by model, step;

-- Results that 0.1.0 published lack this table.
create view if not exists own_metric_similarity as
select
    model,
    step,
    benchmark,
    pair_id,
    '' as metric,
    cosine as similarity
from pair_similarity
where false;

-- Two checkpoints on the same pairs: how much further the first is from the baseline.
create macro compare(model_a, step_a, model_b, step_b, baseline := 'human') as table
    with given (side, name, number) as (
        values ('a', model_a, step_a), ('b', model_b, step_b), ('baseline', baseline, null)
    ),

    asked as (
        select
            side,
            name,
            coalesce(number, final_step) as number
        from given
        left join models on name = model
        where side <> 'baseline' or name <> 'human'
    ),

    unusable as (
        select min(concat_ws(' at step ', name, number)) as problem
        from asked
        anti join checkpoints on name = model and number = step and status = 'ok'
    ),

    built_in as (
        select
            model,
            step,
            benchmark,
            pair_id,
            unnest(['ktcos', 'ktkt', 'ktstd']) as metric,
            unnest([cosine, kendall_tau, standardized_cosine]) as similarity
        from pair_similarity
        semi join asked on model = name and step = number
    ),

    similarities as (
        select * from built_in
        union all
        select * from own_metric_similarity
    ),

    scores as (
        select * from similarities
        inner join asked on model = name and step = number
    ),

    pairs as (
        select
            benchmark,
            metric,
            pair_id,
            max(similarity) filter (side = 'a') as a,
            max(similarity) filter (side = 'b') as b,
            if(baseline = 'human', max(score), max(similarity) filter (side = 'baseline')) as target
        from scores
        inner join pair_coverage using (benchmark, pair_id)
        group by benchmark, metric, pair_id
    ),

    differences as (
        select
            benchmark,
            metric,
            distance_difference(
                list(a order by pair_id), list(b order by pair_id), list(target order by pair_id)
            ) as paired
        from pairs
        group by benchmark, metric
    )

    select
        benchmark,
        metric,
        paired.*
    from unusable
    left join differences on true
    where
        if(problem is null, paired.n_pairs > 0, error('There is no usable checkpoint ' || problem))
    order by benchmark, metric;
