name: occamkit compare
description: Fail unless new results are shown to be within a margin of old ones, or better.

inputs:
  old:
    description: The file, folder or log with the results that you have.
    required: true
  new:
    description: The one with the results that would replace them.
    required: true
  margin:
    description: How much worse still passes, such as 0.02. The default depends on the number of rows.
  most-broken:
    description: Also fail if more rows than this got worse.
  fail-on:
    description: Either unproved, the default, or worse to pass whatever is not shown to be worse.
  measure:
    description: What to compare, such as recall. The default is accuracy.
  metric:
    description: The column or metric that holds the results.
  scale:
    description: The range of graded scores, such as 1:5.
  arguments:
    description: Further flags of occamkit compare. Quotes work as in a shell, but nothing is expanded.

outputs:
  verdict:
    description: One of better, not-worse, worse and undecided. It is empty if there is no verdict.
    value: ${{ steps.compare.outputs.verdict }}
  passed:
    description: It is true if the gate passed.
    value: ${{ steps.compare.outputs.passed }}
  changes:
    description: The path of a CSV file of the rows that changed. It is empty if there is no file.
    value: ${{ steps.compare.outputs.changes }}
  summary:
    description: The path of the summary, in Markdown that fits in a comment.
    value: ${{ steps.compare.outputs.summary }}

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v7
      id: python
      with:
        python-version: "3.12"
        update-environment: false
    # Inputs go through the environment: an expression in a script would be run as code.
    - name: Install occamkit and compare
      id: compare
      shell: bash
      env:
        OCCAMKIT_PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_OLD: ${{ inputs.old }}
        INPUT_NEW: ${{ inputs.new }}
        INPUT_MARGIN: ${{ inputs.margin }}
        INPUT_MOST_BROKEN: ${{ inputs.most-broken }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_MEASURE: ${{ inputs.measure }}
        INPUT_METRIC: ${{ inputs.metric }}
        INPUT_SCALE: ${{ inputs.scale }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/occamkit.XXXXXX")
        python=$folder/venv/bin/python
        case $RUNNER_OS in
          Windows) python=$folder/venv/Scripts/python ;;
          # In a container, this Python finds its own library only so.
          Linux) export LD_LIBRARY_PATH=${OCCAMKIT_PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} ;;
        esac
        # -I keeps the job's PYTHONPATH, and the modules in its working folder, out of the imports.
        "$OCCAMKIT_PYTHON" -I -m venv "$folder/venv"
        "$python" -I -m pip install --quiet --disable-pip-version-check --no-compile "$GITHUB_ACTION_PATH"
        "$python" -I -X utf8 "$GITHUB_ACTION_PATH/action/gate.py" "$folder"
