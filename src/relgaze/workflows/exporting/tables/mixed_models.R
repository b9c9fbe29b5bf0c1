# Mixed models of reading, with crossed effects of participants and items. Needs only lme4.
#
#   Rscript mixed_models.R                  prints the models
#   Rscript mixed_models.R estimates.csv    also saves their fixed effects
#
# For each task it models log total time, log gaze duration and first-pass skipping of words,
# on the label, the word's length and its place in its sentence. This is a starting point: it
# has random intercepts only. Add the slopes that your design calls for, such as
# (1 + label | participant), before you report a test of the label.

if (!requireNamespace("lme4", quietly = TRUE)) {
  stop('This script needs lme4. Get it with install.packages("lme4").', call. = FALSE)
}

script_folder <- function() {
  sourced <- unlist(lapply(sys.frames(), function(frame) frame$ofile))
  run <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  # Rscript passes a space on as ~+~.
  dirname(c(rev(sourced), gsub("~+~", " ", run, fixed = TRUE), ".")[1])
}

# The column `included` leaves out practice, unfinished, excluded and replayed trials.
words_to_model <- function(words) {
  words <- words[words$included, ]
  # In a trial without gaze on its text, every word would count as skipped.
  trial <- paste(match(words$participant, words$participant), words$trial)
  words[trial %in% trial[words$fixated], ]
}

with_predictors <- function(words) {
  label <- if (is.null(words[["label"]])) rep(NA, nrow(words)) else words[["label"]]
  label <- ifelse(is.na(label), words$trial_label, label)
  label[is.na(label)] <- "unlabelled"
  # Effects are differences from the first level: irrelevant, where the study has it.
  known <- intersect(c("I", "R", "C"), label)
  words$label <- factor(label, c(known, sort(setdiff(label, known))))
  words$length <- words$word_length - mean(words$word_length, na.rm = TRUE)
  words$position <- words$word_in_sentence - mean(words$word_in_sentence, na.rm = TRUE)
  # A sentence's words share its label, so they are not independent evidence about it.
  words$item_sentence <- paste(words$item, words$sentence)
  words
}

n_values <- function(values) length(unique(values[!is.na(values)]))

left_out <- function(terms, why) {
  if (length(terms)) cat("Left out: ", paste(terms, collapse = ", "), " (", why, ").\n", sep = "")
}

# The fullest model that these words can support, or NULL.
fit_model <- function(words, outcome, is_binary) {
  words <- words[is.finite(words[[outcome]]), ]
  wanted <- c("label", "length", "position")
  fixed <- Filter(function(name) n_values(words[[name]]) > 1, wanted)
  words <- droplevels(words[complete.cases(words[c(outcome, fixed)]), ])
  fixed <- Filter(function(name) n_values(words[[name]]) > 1, fixed)
  if (n_values(words[[outcome]]) < 2) {
    cat("Not fitted: the outcome does not vary.\n")
    return(NULL)
  }
  left_out(setdiff(wanted, fixed), "unknown, or the same for all words")

  groups <- c("participant", "item")
  if (n_values(words$item_sentence) > n_values(words$item)) groups <- c(groups, "item_sentence")
  random <- Filter(function(name) n_values(words[[name]]) %in% seq_len(nrow(words) - 1)[-1], groups)
  left_out(setdiff(groups, random), "only one, or one for each word; no claim extends to others")

  formula <- reformulate(c("1", fixed, sprintf("(1 | %s)", random)), outcome)
  cat(deparse(formula, width.cutoff = 500), "\n", nrow(words), " words\n", sep = "")
  if (!length(random)) {
    return(if (is_binary) glm(formula, binomial, words) else lm(formula, words))
  }
  if (is_binary) {
    control <- lme4::glmerControl("bobyqa", check.conv.singular = "ignore")
    return(lme4::glmer(formula, words, binomial, control = control))
  }
  lme4::lmer(formula, words, control = lme4::lmerControl(check.conv.singular = "ignore"))
}

# Prints one model, and returns its fixed effects. A model that fails does not stop the others.
report_model <- function(words, outcome) {
  notes <- character()
  model <- tryCatch(
    withCallingHandlers(fit_model(words, outcome, outcome == "skipped"), warning = function(w) {
      notes <<- c(notes, conditionMessage(w))
      invokeRestart("muffleWarning")
    }),
    error = function(e) cat("Not fitted: ", conditionMessage(e), "\n", sep = "")
  )
  if (is.null(model)) return(NULL)
  effects <- coef(summary(model))
  printCoefmat(effects, signif.stars = FALSE)
  if (inherits(model, "merMod")) {
    print(lme4::VarCorr(model))
    if (lme4::isSingular(model)) notes <- c(notes, "singular fit: a variance is estimated as 0")
  }
  for (note in notes) cat("Note: ", note, "\n", sep = "")
  data.frame(
    task = words$task[1], outcome = outcome, term = rownames(effects), estimate = effects[, 1],
    std_error = effects[, 2], statistic = effects[, 3], words = nobs(model),
    notes = paste(notes, collapse = "; "), row.names = NULL
  )
}

folder <- script_folder()
source(file.path(folder, "read_table.R"))
table_name <- if (file.exists(file.path(folder, "words.csv"))) "words" else "words_for_r"
all_words <- read_table(table_name, folder)
words <- words_to_model(all_words)
cat(nrow(words), "of", nrow(all_words), "words are in included trials with gaze on the text.\n")
if (any(words$source %in% c("simulated", "mouse"))) {
  cat("THIS IS NOT REAL GAZE. Its source is:", unique(words$source), "\n")
}
if (!nrow(words)) cat("There is nothing to fit. See status, exclusion and word_count in trials.\n")
words$log_total_time <- log(words$total_time_ms)
words$log_gaze_duration <- log(words$first_pass_ms)

estimates <- NULL
for (task in unique(words$task)) {
  of_task <- with_predictors(words[words$task == task, ])
  for (outcome in c("log_total_time", "log_gaze_duration", "skipped")) {
    cat("\n== ", task, ": ", outcome, " ==\n", sep = "")
    estimates <- rbind(estimates, report_model(of_task, outcome))
  }
}

out <- commandArgs(trailingOnly = TRUE)
if (length(out) && !is.null(estimates)) write.csv(estimates, out[1], row.names = FALSE)
if (nrow(words) && is.null(estimates)) stop("No model could be fitted.", call. = FALSE)
