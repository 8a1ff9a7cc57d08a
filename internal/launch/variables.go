package launch

import (
	"slices"
	"strings"
	"unicode"
)

// tuningPrefixes start the only variables that are read from the environment.
var tuningPrefixes = []string{
	"UCX_", "UCC_", "OMPI_MCA_", "PRTE_MCA_", "I_MPI_", "FI_", "NCCL_", "RCCL_", "MPIR_CVAR_", "MV2_", "HCOLL_", "PSM2_", "PSM3_",
	"MPICH_", "MVP_", "SHARP_", "OFI_NCCL_",
}

var (
	// Settings with these words only affect logging, or say where things are installed or meet.
	incidentalWords = []string{
		"LOG", "LOGS", "LOGGING", "DEBUG", "VERBOSE", "WARN", "WARNING", "WARNINGS", "INFO", "PRINT", "SHOW", "DISPLAY", "HELP", "DUMP", "REPORT",
		"ROOT", "HOME", "DIR", "DIRS", "PATH", "PREFIX", "LIB", "LIBS", "LIBDIR", "INC", "INCLUDE", "BIN", "VERSION", "VER", "TMPDIR", "PWD", "USER",
		"JOB", "JOBID", "SESSION", "HOSTFILE", "HOSTNAME", "HOSTID", "NODELIST", "URI", "VNIS",
	}
	// These belong to the launcher's own start-up, or to compiler wrappers.
	incidentalStarts = []string{
		"OMPI_MCA_ORTE_", "OMPI_MCA_ESS", "OMPI_MCA_PLM", "OMPI_MCA_RAS", "OMPI_MCA_OOB", "OMPI_MCA_PMIX", "PMIX_MCA_",
		"PRTE_MCA_PRTE_", "PRTE_MCA_PLM", "PRTE_MCA_RAS", "PRTE_MCA_OOB", "OMPI_ALLOW_RUN_AS_ROOT",
		"I_MPI_HYDRA_", "I_MPI_PMI", "I_MPI_CC", "I_MPI_CXX", "I_MPI_F77", "I_MPI_F90", "I_MPI_FC", "NCCL_COMM_ID", "FI_CXI_SVC_ID", "LD_PRELOAD",
		"MPICH_CC", "MPICH_CXX", "MPICH_F77", "MPICH_F90", "MPICH_FC", "MPICH_MPIIO_", "MPICH_ABORT_ON_ERROR",
	}
	incidentalParts = []string{"PORT_RANGE", "PORT_MIN", "PORT_MAX", "PORT_LOW", "PORT_HIGH", "BACKING_DIRECTORY", "HANDLE_ERRORS", "OVERSUBSCRIBE"}
)

func isTuning(name string) bool {
	return slices.ContainsFunc(tuningPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// isIncidental reports whether runs that differ in the variable can still be pooled.
func isIncidental(name string) bool {
	// These choose a network, a provider, algorithms or places, whatever their names sound like.
	if slices.ContainsFunc([]string{"I_MPI_HYDRA_IFACE", "_SUBNET_PREFIX", "_ROCE_VERSION_", "_JOB_QUOTA_", "_PROCESS_PLACEMENT"}, func(part string) bool { return strings.Contains(name, part) }) {
		return false
	}
	name = strings.ToUpper(name)
	if strings.Contains(name, "_MCA_") || strings.HasSuffix(name, "_IF_INCLUDE") || strings.HasSuffix(name, "_PROVIDER_INCLUDE") {
		name = strings.ReplaceAll(name, "_INCLUDE", "")
	}
	return soundsIncidental(strings.Replace(name, "_TUNING_BIN", "_TUNING", 1))
}

func soundsIncidental(name string) bool {
	name = strings.ToUpper(name)
	// NCCL's path is a route, and UCX's a number of them.
	if strings.Contains(name, "PATH_") && !strings.Contains(name, "LIBRARY") {
		return false
	}
	return slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return slices.Contains(incidentalWords, word) }) ||
		slices.ContainsFunc(incidentalStarts, func(start string) bool { return strings.HasPrefix(name, start) }) ||
		slices.ContainsFunc(incidentalParts, func(part string) bool { return strings.Contains(name, part) })
}

var (
	// Parts count anywhere in a name, and words only alone: UCX_IB_PKEY is a partition, not a secret.
	secretParts = []string{"token", "secret", "passw", "passphrase", "credential", "apikey", "accesskey", "privatekey", "authorization", "precondition_transports"}
	secretWords = []string{"key", "keys", "pass", "auth", "pat", "cookie", "sig", "signature", "uuid", "jwt", "creds"}
)

// IsPlainlySecret reports whether a name leaves no doubt that its value is a secret.
func IsPlainlySecret(name string) bool {
	name = strings.NewReplacer("-", "_").Replace(strings.ToLower(name))
	return slices.ContainsFunc(secretParts, func(part string) bool { return strings.Contains(name, part) })
}

// IsSecretName reports whether the value of a variable or an option may be a secret.
func IsSecretName(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	return IsPlainlySecret(name) || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(secretWords, word) })
}
