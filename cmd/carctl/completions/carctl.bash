# bash completion for carctl. `carctl complete` lists words, and `*.ext` for the files that fit.
_carctl() {
	local line=${COMP_LINE:0:COMP_POINT} words offer file
	# COMP_WORDS is split at each : and =.
	# shellcheck disable=SC2162 # a backslash escapes a blank
	read -a words <<<"${line}_"
	words[${#words[@]}-1]=${words[${#words[@]}-1]%_}
	COMPREPLY=()
	while IFS= read -r offer; do
		if [[ $offer != \** ]]; then
			COMPREPLY+=("$offer")
			continue
		fi
		compopt -o filenames 2>/dev/null
		while IFS= read -r file; do
			# shellcheck disable=SC2053 # it is a pattern
			[[ $file == $offer ]] && COMPREPLY+=("$file")
		done < <(compgen -f -- "$2")
		while IFS= read -r file; do COMPREPLY+=("$file"); done < <(compgen -d -- "$2")
	done < <("${1/#\~/$HOME}" complete "${words[@]:1}" 2>/dev/null)
}
complete -F _carctl carctl
