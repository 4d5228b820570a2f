models:
  - name: probe_scores
    description: >-
      One row per checkpoint and property of words: how well the vectors predict it, each word being
      left out in turn.
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: step
        description: The training step. Static vectors have the one step 0.
      - name: norm
        description: The table's name under `norms`, or `words` for the named groups.
      - name: property
        description: Its column.
      - name: is_label
        description: Whether the property is a label, and not a number.
      - name: score
        description: >-
          The R² of ridge regression for a number, or the accuracy of the nearest class mean for a
          label. NULL with fewer than ten words.
      - name: score_low
        description: The lower end of its 95% interval over the choice of words.
      - name: score_high
        description: Its upper end.
      - name: chance
        description: The score with shuffled values.
      - name: beyond_frequency
        description: Its gain over log frequency alone. NULL where frequencies are not known.
      - name: purity
        description: For a label, the purity of Ward's clusters.
      - name: n_words
        description: The words that have the property and a vector.

  - name: probe_milestones
    description: >-
      One row per run and property: how early its probe's score rises.
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: norm
        description: The table's name under `norms`, or `words` for the named groups.
      - name: property
        description: Its column.
      - name: start_score
        description: The score at step 0 or, if the run has none, chance.
      - name: final_score
        description: The score at the final step.
      - name: step_50
        description: >-
          The step from which the score stays past 50% of its gain. NULL unless the final interval
          lies above the start's.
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
