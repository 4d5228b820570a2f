models:
  - name: word_surprisal
    description: >-
      One row per checkpoint and tracked word that has a context in the text: how well the model
      predicts it. An entry with several layers has its surprisal under the first of its models.
    data_tests:
      - wordtrace.sound:
          name: word_surprisal_is_sound
          arguments:
            rule: surprisal >= 0 and chance >= 0
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: step
        description: The training step.
      - name: word
        description: The tracked word.
      - name: surprisal
        description: >-
          −log₂ of its probability, in bits, summed over its tokens and averaged over its contexts.
          Lower is better.
      - name: n_contexts
        description: The contexts in that mean.
      - name: chance
        description: Its surprisal under a uniform guess at each of its tokens.

  - name: mean_surprisal
    description: >-
      One row per checkpoint: the mean surprisal of the words that its run has scored at every step.
      Each word counts once, however frequent it is.
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: step
        description: The training step.
      - name: n_words
        description: The words in the mean.
      - name: surprisal
        description: Their mean surprisal, in bits.
      - name: surprisal_low
        description: The lower end of its 95% interval over the choice of words.
      - name: surprisal_high
        description: Its upper end.
      - name: chance
        description: The mean under a uniform guess at each token.

  - name: surprisal_milestones
    description: >-
      One row per run: how early its mean surprisal falls.
    data_tests:
      - wordtrace.sound:
          name: surprisal_milestones_is_sound
          arguments:
            key: model
            rule: step_50 <= step_90
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: n_words
        description: The words in the mean.
      - name: start_surprisal
        description: The mean at step 0 or, if the run has none, chance.
      - name: final_surprisal
        description: The mean at the last step.
      - name: step_50
        description: >-
          The step from which the mean stays past 50% of its fall. NULL unless the fall's 95%
          interval over the words lies above 0.
      - name: tokens_50
        description: The tokens seen by then.
      - name: step_90
        description: The same for 90%.
      - name: tokens_90
        description: The tokens seen by then.
      - name: step_50_or_earlier
        description: Whether the first checkpoint is already past 50%.
      - name: step_90_or_earlier
        description: The same for 90%.

  - name: word_acquisition
    description: >-
      One row per run and word with surprisals at several steps: its age of acquisition, after Chang
      and Bergen (2022). The fit is upper − (upper − lower) / (1 + exp((midpoint − log₁₀ step) / scale)).
    data_tests:
      - wordtrace.sound:
          name: word_acquisition_is_sound
          arguments:
            key: model, word
            rule: (status = 'acquired') = (acquired_step is not null)
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: word
        description: The tracked word.
      - name: acquired_step
        description: >-
          The step at which the fit falls to the cutoff, which need not be a whole number. NULL
          unless the status is `acquired`.
      - name: acquired_tokens
        description: The tokens seen by then, where the checkpoints on either side give theirs.
      - name: status
        description: "`acquired`, `before the first step`, `not acquired` or `unclear`."
      - name: n_contexts
        description: The fewest contexts that any of its surprisals rests on.
      - name: cutoff
        description: Halfway between chance and the word's lowest surprisal, in bits.
      - name: upper
        description: The surprisal that the fit starts from. NULL with fewer than five steps after 0.
      - name: lower
        description: The surprisal that the fit ends at.
      - name: midpoint
        description: The log₁₀ of the step at which the fit is halfway between them.
      - name: scale
        description: How gradual the fit is, in log₁₀ steps.

  - name: acquisition_agreement
    description: >-
      One row per two runs of a `group`, such as two seeds: whether they learn the words in the same
      order.
    columns:
      - name: model_group
        description: The group's name in study.yml.
      - name: model_a
        description: One run.
      - name: model_b
        description: The other.
      - name: n_words
        description: The words that both have a curve for.
      - name: same_status
        description: The share of them that have the same status in both.
      - name: n_acquired
        description: The words that have an age in both.
      - name: spearman
        description: Spearman's correlation between those words' two ages.
      - name: median_ratio
        description: The median of a word's later age divided by its earlier one. 1 is no difference.

  - name: acquisition_predictors
    description: >-
      One row per run and property of words: how much it explains of log₁₀ of the age of acquisition,
      by ordinary least squares.
    data_tests:
      - wordtrace.sound:
          name: acquisition_predictors_is_sound
          arguments:
            rule: coefficient between coefficient_low and coefficient_high
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: predictor
        description: >-
          `log_frequency` (log₁₀ of the count), `length` (in characters), or a norm and its
          property, as in `glasgow.Valence.M`.
      - name: is_label
        description: Whether the predictor is a label, and not a number.
      - name: coefficient
        description: >-
          The change in log₁₀ steps for one unit of the predictor, with the others held fixed. Below
          0 means earlier. A label has none.
      - name: coefficient_low
        description: The lower end of its 95% interval.
      - name: coefficient_high
        description: Its upper end.
      - name: r2_alone
        description: The adjusted R² of this predictor by itself. NULL with fewer than ten words.
      - name: r2_added
        description: What it adds to the adjusted R² of the others. It can be slightly negative.
      - name: n_words
        description: The words that the row rests on.
      - name: held_fixed
        description: The other predictors in its regression.
