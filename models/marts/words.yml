models:
  - name: word_projection
    description: >-
      One row per checkpoint and shown word. One SVD basis per model, fitted on the words' centred
      final vectors, serves all its steps.
    data_tests:
      - wordtrace.sound:
          name: word_projection_is_sound
          arguments:
            key: model, step, word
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
      - name: x
        description: The first coordinate.
      - name: 'y'
        description: The second coordinate.
      - name: scaled_x
        description: The same as x, after dividing each word by the length of its final vector.
      - name: scaled_y
        description: The same for y.

  - name: word_trajectory
    description: One row per checkpoint of a run and tracked word, after any of `rotations`.
    columns:
      - *model
      - *step
      - *word
      - name: cosine_to_final
        description: The cosine with the word's final vector.
      - name: distance_to_final
        description: The Euclidean distance from it.

  - name: word_settling
    description: 'One row per run and word: when it stops turning.'
    columns:
      - *model
      - *word
      - name: first_cosine
        description: The cosine of its first vector with its final one.
      - name: settled_step
        description: >-
          The step from which `cosine_to_final` stays past 90% of the way from its value at step 0,
          or else from 0, to 1. NULL if it ends as it began.
      - name: settled_tokens
        description: The tokens seen by then.
      - name: settled_or_earlier
        description: Whether it had settled by the first checkpoint.

  - name: word_group_trajectory
    description: One row per checkpoint of a run and named group under `words`.
    columns:
      - *model
      - *step
      - name: word_group
        description: The group's name.
      - name: n_words
        description: The group's words that the model has.
      - name: cosine_to_final
        description: Their mean cosine with their final vectors.

  - name: word_paths
    description: >-
      One row per run and word: how straight it moves in the full space, on the steps that all runs
      share. If they share fewer than three, each uses its own.
    columns:
      - *model
      - *word
      - name: n_steps
        description: The steps on the path.
      - name: path_length
        description: The sum of the distances between them.
      - name: displacement
        description: The distance from the first to the last.
      - name: straightness
        description: 'Displacement over path length: 1 is a straight line. NULL if it never moves.'

  - name: sense_separation
    description: One row per checkpoint of a hidden layer and two senses of a word.
    columns:
      - *model
      - *step
      - name: word
        description: A word under `senses`.
      - name: sense_a
        description: One sense.
      - name: sense_b
        description: The other.
      - name: cosine
        description: The cosine of the two senses' vectors. It falls as they part.

  - name: rotations
    description: >-
      One row per step, before the final one, of a model that may be aligned.
    columns:
      - *model
      - *step
      - name: status
        description: >-
          `rotated` into the final step's frame, `unrotated` since it shares that frame, or
          `undecided`, which leaves its movement out.
      - name: cosine_before
        description: A word's mean cosine with its final vector, over the held-out words.
      - name: cosine_after
        description: >-
          The same after a rotation fitted on the other words. NULL with too few words.
      - name: n_words
        description: The words that both steps have.

  - name: word_norms
    description: >-
      One row per table of norms, word and property that it has.
    columns:
      - name: norm
        description: The table's name under `norms`, or `words` for the named groups.
      - name: word
        description: A tracked word or phrase.
      - name: property
        description: Its column.
      - name: value
        description: The property, if it is a number.
      - name: label
        description: The property, if it is a label.
      - name: is_frequency
        description: Whether `value` counts how often the word occurs.
