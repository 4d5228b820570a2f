models:
  - name: study
    description: 'One row: the settings that these results were built with.'
    columns:
      - name: about
        description: The study's own description.
      - name: spelling
        description: '`running-text` or `bare`.'
      - name: subwords
        description: '`skip` or `mean`.'
      - name: baselines
        description: The models whose final step is a baseline.
      - name: analyses
        description: The analyses that are switched on.
      - name: study_file
        description: The text of study.yml.

  - name: embeddings
    description: One row per model, step, word and dimension, for every `ok` checkpoint.
    columns:
      - &model
        name: model
        description: The model's name in study.yml.
      - &step
        name: step
        description: The training step. Static vectors have the one step 0.
      - &word
        name: word
        description: A tracked word or phrase.
      - name: dim
        description: The dimension, from 0.
      - name: value
        description: >-
          The value, exactly as in the checkpoint. For a word of several tokens, their mean.

  - name: models
    description: One row per model, static vectors included.
    columns:
      - *model
      - name: is_static
        description: Whether it is listed under `vectors`.
      - name: source
        description: Where it was read from.
      - name: entry
        description: >-
          The entry of study.yml that it comes from. An entry with several layers has several
          models.
      - name: layer
        description: '`input`, `output`, or a hidden layer''s number.'
      - name: model_group
        description: Its `group`, which the seeds of one run share.
      - name: width
        description: The number of dimensions.
      - name: n_steps
        description: The number of its `ok` steps.
      - name: final_step
        description: Its last `ok` step.
      - &notes
        name: notes
        description: What a reader of the results should know.
      - name: is_reference
        description: Whether it is the study's reference model.
      - name: size_rank
        description: Its place by width, from 1, with static vectors last.
      - name: final_label
        description: The `label` of its last `ok` step.
      - name: step_unit
        description: >-
          What its steps count: `step`, `year` or `words` seen.
      - name: align
        description: >-
          Whether its steps may be rotated into one frame: `auto`, `always` or `never`.

  - name: checkpoints
    description: One row per model and step. Only `ok` steps are in the other tables.
    data_tests:
      - wordtrace.sound:
          name: checkpoints_is_sound
          arguments:
            key: model, step
            rule: status = 'ok' or (status in ('missing', 'suspect') and reason is not null)
    columns:
      - *model
      - *step
      - name: status
        description: '`ok`, `missing` or `suspect`.'
      - name: reason
        description: Why it is missing or suspect, or that its other weight file was read.
      - name: commit
        description: The hub commit that it was read from.
      - name: tokens_seen
        description: The tokens trained on by this step, where that is known.
      - name: label
        description: >-
          The step as people should read it. It is `final` where the step is not known.

  - name: word_tokens
    description: >-
      One row per model and tracked word. A word from `vocabulary` has a row only where the model
      knows it.
    columns:
      - *model
      - *word
      - name: role
        description: >-
          Why it is tracked: `focus` (a pair benchmark, `pairs` or `words`), `extra` (analogies or a
          bias test), `norm`, `vocabulary` or `sense`.
      - name: is_own
        description: Whether it is under `pairs` or `words`.
      - name: tokens
        description: The word's tokens. Empty if the model doesn't know it.
      - name: n_tokens
        description: The number of tokens.
      - name: absent_steps
        description: >-
          The number of `ok` steps that lack it, as when it was added after they were deleted.
      - name: same_vector_as
        description: Other tracked words with the same tokens, and so the same vector.
      - name: zero_steps
        description: The number of `ok` steps at which its vector is zero.

  - name: benchmarks
    description: One row per pair benchmark.
    columns:
      - &benchmark
        name: benchmark
        description: The benchmark's name, or `pairs` for the study's own pairs.
      - name: position
        description: Its place in study.yml, from 1.
      - name: score_column
        description: The column that its ratings were read from.
      - name: n_pairs
        description: The pairs that it lists.
      - name: n_scored
        description: The pairs that are scored.
      - *notes
      - name: in_context
        description: >-
          Whether a pair is one word in two sentences, each named `word#sentence`. Only hidden
          layers take part in such a benchmark.

  - name: pair_coverage
    description: >-
      One row per benchmark and pair. A rated pair is scored when every model has both words at
      every step, so all curves rest on the same pairs. One of the study's own needs one model.
    data_tests:
      - wordtrace.sound:
          name: pair_coverage_is_sound
          arguments:
            key: benchmark, pair_id
            rule: scored = (reason is null) or score is null
    columns:
      - *benchmark
      - name: pair_id
        description: The pair's position in its benchmark, from 1.
      - &word_a
        name: word_a
        description: The pair's first word.
      - &word_b
        name: word_b
        description: The pair's second word.
      - name: score
        description: People's rating. NULL for the study's own pairs.
      - name: scored
        description: Whether the marts use it.
      - name: reason
        description: The words and models that keep it from being common to all.
      - name: cause
        description: The main reason, without the word, to count by.
      - name: is_common
        description: >-
          Whether every model has it at every step. Distances rest on these pairs alone.

  - name: shown_pairs
    description: >-
      One row per pair in the 2D picture: the study's `pairs`, or five scored pairs if it has no
      `pairs` or `words`.
    columns:
      - *word_a
      - *word_b
      - name: benchmark
        description: The first benchmark that rates it.
      - name: score
        description: People's rating there.

  - name: candidates
    description: >-
      One row per model and word that all models share. Of words that fall on one vector, one stands
      for all.
    columns:
      - *model
      - *word
      - name: stands_for
        description: The tracked words that have this vector, itself included.

  - name: metrics
    description: >-
      One row per way to measure how alike two words are.
    columns:
      - name: metric
        description: Its name in the other tables.
      - name: title
        description: Its name in charts.
      - name: position
        description: Its place, from 1.
      - name: similarity_table
        description: The table that has its value for each checkpoint and pair.
      - name: similarity_column
        description: That table's column.
