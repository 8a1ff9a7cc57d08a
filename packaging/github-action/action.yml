name: Benchline
description: Launch a benchmark, upload its output, and fail a pull request that is slower than the main line
inputs:
  url:
    description: The server's address
    required: true
  token:
    description: A token with the scopes read and upload
    required: true
  system:
    description: The name of the machine or cluster
    default: ""
  run:
    description: The command to launch. With none, the action only checks
    default: ""
  run-flags:
    description: Flags for benchline run, parted by white space
    default: -n 10
  check:
    description: Whether to ask for the verdict, as true, false or auto, which asks in pull requests and merge queues
    default: auto
  check-flags:
    description: Flags for benchline check, parted by white space
    default: ""
  comment:
    description: Whether to keep the report in a comment on the pull request, which needs pull-requests write
    default: "true"
  comment-key:
    description: Tells apart the comments of several checks in one job or matrix
    default: ""
  github-token:
    description: The token that writes the comment
    default: ${{ github.token }}
outputs:
  verdict:
    description: pass, regression or inconclusive, or empty if there was no check
    value: ${{ steps.gate.outputs.verdict }}
  report:
    description: The path of the report, in Markdown
    value: ${{ steps.gate.outputs.report }}
runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/gate.sh"
      env:
        BENCHLINE_URL: ${{ inputs.url }}
        BENCHLINE_TOKEN: ${{ inputs.token }}
        INPUT_SYSTEM: ${{ inputs.system }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_RUN_FLAGS: ${{ inputs.run-flags }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_CHECK_FLAGS: ${{ inputs.check-flags }}
        PULL_REQUEST: ${{ github.event.pull_request.number || github.event.issue.pull_request && github.event.issue.number || '' }}
        FIRST_EVENT: ${{ github.event.workflow_run.event || github.event_name }}
    - if: ${{ !cancelled() && inputs.comment == 'true' && steps.gate.outputs.report != '' }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/comment.sh"
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        REPORT: ${{ steps.gate.outputs.report }}
        COMMENT_KEY: ${{ github.workflow }}/${{ github.job }}/${{ inputs.system }}/${{ inputs.comment-key }}
        PULL_REQUEST: ${{ github.event.pull_request.number || github.event.issue.pull_request && github.event.issue.number || github.event.workflow_run.pull_requests[0].number || '' }}
