models:
  - name: pair_similarity
    description: One row per checkpoint, benchmark and scored pair. Higher always means more alike.
    data_tests:
      - wordtrace.sound:
          name: pair_similarity_is_sound
          arguments:
            rule: abs(cosine) <= 1 and abs(kendall_tau) <= 1
    columns:
      - &model
        name: model
        description: The model's name in study.yml.
      - &step
        name: step
        description: The training step. Static vectors have the one step 0.
      - &benchmark
        name: benchmark
        description: The benchmark's name, or `pairs` for the study's own pairs.
      - name: pair_id
        description: The pair's position in its benchmark, from 1.
      - name: word_a
        description: The pair's first word.
      - name: word_b
        description: The pair's second word.
      - name: cosine
        description: The cosine of the two vectors. NULL if one is zero.
      - name: kendall_tau
        description: Kendall's tau-b between the two vectors' entries.
      - name: standardized_cosine
        description: >-
          The cosine after standardising each dimension over `candidates`. NULL without the analysis
          `geometry`.
      - name: shared_tokens
        description: >-
          The number of tokens that both words have. Such words look alike even in random
          embeddings.

  - name: baseline_distance
    description: >-
      One row per checkpoint, benchmark, baseline and metric: how differently the two rank the
      benchmark's pairs.
    data_tests:
      - wordtrace.sound:
          name: baseline_distance_is_sound
          arguments:
            key: model, step, benchmark, baseline, metric
            rule: distance between 0 and 1 and distance between distance_low and distance_high
    columns:
      - *model
      - *step
      - *benchmark
      - &baseline
        name: baseline
        description: >-
          `human`, `own_final`, `reference_final`, `reference_same_step`, or a name under `vectors`
          or `baselines`.
      - &metric
        name: metric
        description: >-
          What ranks the pairs: `ktcos` cosine, `ktkt` Kendall's tau, or another of `metrics`.
      - name: baseline_model
        description: The model behind the baseline. NULL for people.
      - name: n_pairs
        description: The pairs that have a score on both sides.
      - name: distance
        description: 'The Kendall distance: 0 is the same order, 0.5 no relation, 1 the reverse.'
      - name: spearman
        description: Spearman's correlation of the same two lists.
      - name: distance_low
        description: The lower end of the distance's 95% interval over the choice of pairs.
      - name: distance_high
        description: Its upper end.

  - name: milestones
    description: >-
      One row per curve of `baseline_distance` that has a fixed baseline: how early it improves.
    data_tests:
      - wordtrace.sound:
          name: milestones_is_sound
          arguments:
            key: model, benchmark, baseline, metric
            rule: step_50 <= step_90
    columns:
      - *model
      - *benchmark
      - *baseline
      - *metric
      - name: first_distance
        description: The distance at the first step.
      - name: final_distance
        description: The distance at the final step.
      - name: improvement
        description: The distance at the start minus the final one.
      - name: improvement_low
        description: The lower end of its 95% interval.
      - name: improvement_high
        description: Its upper end.
      - name: step_50
        description: >-
          The step from which the curve stays past 50% of the improvement. NULL unless
          `improvement_low` is above 0.
      - name: tokens_50
        description: The tokens seen by then.
      - name: step_90
        description: The same for 90%.
      - name: tokens_90
        description: The tokens seen by then.
      - name: start_distance
        description: The distance at step 0 or, if the run has none, 0.5, which is chance.
      - name: step_50_or_earlier
        description: >-
          Whether the first checkpoint is already past 50%, so that it was reached by `step_50`.
      - name: step_90_or_earlier
        description: The same for 90%.

  - name: model_comparison
    description: >-
      One row per benchmark, metric and two of `models`: whose final step is nearer to people, on
      the same pairs.
    columns:
      - *benchmark
      - *metric
      - name: model_a
        description: The narrower model.
      - name: model_b
        description: The wider model, or the static vectors.
      - name: n_pairs
        description: The pairs that both have.
      - name: difference
        description: >-
          The distance of `model_a` minus that of `model_b`. Above 0, `model_b` is nearer.
      - name: difference_low
        description: The lower end of its paired 95% interval.
      - name: difference_high
        description: Its upper end.
      - name: p_value
        description: The two-sided p-value of no difference.
      - name: p_holm
        description: The p-value, Holm-adjusted over the rows of this benchmark, metric and `has_static`.
      - name: has_static
        description: Whether one of the two is static vectors.

  - name: group_distance
    description: >-
      One row per group, step, benchmark, baseline and metric. A model that is itself the baseline
      is left out, except for `own_final`.
    columns:
      - name: model_group
        description: The models' `group`.
      - *step
      - *benchmark
      - *baseline
      - *metric
      - name: n_models
        description: The models that have this step.
      - name: distance_mean
        description: Their mean distance.
      - name: distance_sd
        description: Its sample standard deviation. NULL for one model.
      - name: distance_min
        description: The least.
      - name: distance_max
        description: The greatest.

  - name: rater_agreement
    description: >-
      One row per benchmark and rater, on the scored pairs: that person's ranking against the mean
      of the others.
    columns:
      - *benchmark
      - name: rater
        description: The rater's column.
      - name: n_pairs
        description: The scored pairs that they rated.
      - name: distance
        description: Their Kendall distance from the others' mean.
      - name: spearman
        description: Spearman's correlation with it.
      - name: mean_distance
        description: 'The mean over the benchmark''s raters: the level for a model to beat.'

  - name: own_metric_similarity
    description: >-
      One row per checkpoint, scored pair and metric under `metrics` in study.yml.
    columns:
      - *model
      - *step
      - *benchmark
      - name: pair_id
        description: The pair's position in its benchmark, from 1.
      - name: metric
        description: The metric's model.
      - name: similarity
        description: Its value. NULL at every step if the model lacks it at one.

  - name: unrelated_similarity
    description: >-
      One row per checkpoint and metric: the similarity of words drawn at random, to read a pair's
      against.
    columns:
      - *model
      - *step
      - name: metric
        description: >-
          `ktcos` or `ktkt`.
      - name: n_pairs
        description: The pairs drawn, at most 100 and the same at every step.
      - name: similarity
        description: Their mean.
      - name: similarity_low
        description: Their 5th percentile.
      - name: similarity_high
        description: Their 95th percentile.
