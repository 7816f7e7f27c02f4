# shellcheck shell=bash
# Completion for securevoice, which it asks for its commands, options and choices.

# The words that may follow OPTION, from the "(a, b; default a)" of its help.
_securevoice_choices() {
  "$1" "$2" --help-all 2>/dev/null |
    sed -n "s/^  $3=CHOICE .*(\(.*\); default .*)\$/\1/p" | tr -d ,
}

_securevoice_words() {
  local program=$1 word=$2 before=$3 command=${COMP_WORDS[1]}
  if ((COMP_CWORD == 1)); then
    "$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
  elif [[ $word == -* ]]; then
    "$program" "$command" --help-all 2>/dev/null | sed -n 's/^  \(--[a-z0-9-]*\).*/\1/p'
  elif [[ $before == --input || $before == --output ]]; then
    "$program" devices | sed -n "/for $before:/,/^[A-Z]/s/^  \([^ ]*\)  .*/\1/p"
  elif [[ $before == --* ]]; then
    _securevoice_choices "$program" "$command" "$before"
  elif [[ $command == ctl ]] && ((COMP_CWORD == 3)); then
    echo status watch mute unmute answer confirm hang-up kick gain
  fi
}

# A device's name is not ours, so it is compared as text. compgen would expand it.
_securevoice() {
  local typed=$2 before=$3 word words=()
  # Bash makes three words of --codec=opus.
  [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $typed != = ]] || typed=
  read -rd '' -a words < <(_securevoice_words "$1" "$typed" "$before")
  COMPREPLY=()
  for word in "${words[@]}"; do
    [[ $word != "$typed"* ]] || COMPREPLY+=("$(printf %q "$word")")
  done
}

complete -o default -F _securevoice securevoice
