# Mixed models of reading, with crossed effects of participants and items. Needs only lme4.
#
#   Rscript mixed_models.R                  prints the models
#   Rscript mixed_models.R estimates.csv    also saves their fixed effects
#
# For each task it models the words, each region, and the sentences, on the label, the condition
# and the columns of your own files. Numbers are fitted as numbers, and text as factors. It says
# what it left out, and why. This is a starting point: it has random intercepts only. Add the
# slopes that your design calls for before you report a test.

# Columns to leave out, and numeric columns that are codes rather than amounts.
ignored <- c()
as_factors <- c()

most_levels <- 12
most_regions <- 12
# A model drops the rows in which any predictor is missing.
most_missing <- 0.2
# What the reader did is no cause of the reading. Take a name out of here to fit it all the same.
of_the_reader <- paste0(
  "^(ia_|ip_|(current|next|previous|last)_(fix|sac)_)|^given_.*(_ms|_count|ed)$|",
  "(^|[_. ])(correct|accuracy|acc|answer|response|button|key|rt|time|duration|dwell|",
  "fixations?|saccades?|blinks?|pupil|samples?)($|[_. ])"
)
of_the_procedure <- c("list", "block", "visit")

if (!requireNamespace("lme4", quietly = TRUE)) {
  stop('This script needs lme4. Get it with install.packages("lme4").', call. = FALSE)
}

script_folder <- function() {
  sourced <- unlist(lapply(sys.frames(), function(frame) frame$ofile))
  run <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  # Rscript passes a space on as ~+~.
  dirname(c(rev(sourced), gsub("~+~", " ", run, fixed = TRUE), ".")[1])
}

n_values <- function(values) length(unique(values[!is.na(values)]))

# One name for each combination of values.
cell_of <- function(rows, names) {
  do.call(paste, lapply(unname(rows[names]), function(values) match(values, values)))
}

# For each of `rows`, the first row of `table` that has the same keys.
row_in <- function(rows, table, keys) {
  cells <- cell_of(rbind(rows[keys], table[keys]), keys)
  match(head(cells, nrow(rows)), tail(cells, nrow(table)))
}

left_out <- function(terms, why) {
  if (length(terms)) cat("Left out: ", paste(terms, collapse = ", "), " (", why, ").\n", sep = "")
}

# ---- The rows, and their predictors ----

exported <- function(name) {
  stems <- Filter(function(x) file.exists(file.path(folder, paste0(x, ".csv"))),
                  c(name, paste0(name, "_for_r")))
  if (length(stems)) read_table(stems[1], folder)
}

own_columns <- function(name) {
  also <- c("zipf_frequency", "group", of_the_procedure)
  is_own <- grepl("from your own files", codebook$meaning) | codebook$column %in% also
  setdiff(codebook$column[codebook$table == name & is_own], "condition")
}

# The column `included` leaves out practice, unfinished, excluded and replayed trials.
rows_to_model <- function(rows) {
  if (is.null(rows)) return(NULL)
  # In a trial without gaze on its text, every word would count as skipped.
  is_read <- trials$fixations_on_words[row_in(rows, trials, c("participant", "trial"))] > 0
  rows[rows$included & is_read %in% TRUE, ]
}

# Gives each row the mean of its words' numbers, and the text that they share.
# `owner` is each word's row, or NA.
with_words_columns <- function(rows, words, owner, names) {
  owner <- factor(owner, seq_len(nrow(rows)))
  summary <- function(values) {
    known <- values[!is.na(values)]
    if (is.numeric(known)) mean(known) else known[if (n_values(known) == 1) 1 else NA_integer_]
  }
  for (name in intersect(names, names(words))) {
    rows[[name]] <- unname(sapply(split(words[[name]], owner), summary))
  }
  rows$letters <- unname(sapply(split(words$word_length, owner), sum))
  rows
}

# Each word's row of `regions`, which name only their first words.
region_of <- function(words, regions) {
  in_order <- order(cell_of(words, c("participant", "trial")), words$word)
  first <- row_in(regions, words[in_order, ], c("participant", "trial", "word"))
  n <- regions$word_count
  owner <- rep(NA, nrow(words))
  owner[in_order[rep(first, n) + sequence(n) - 1]] <- rep(seq_along(n), n)
  owner
}

# Adds the predictors, and names them in the attribute `wanted`, the most important first.
with_predictors <- function(rows, own, covariates) {
  of_trials <- setdiff(own_columns("trials"), names(rows))
  rows[of_trials] <- trials[row_in(rows, trials, c("participant", "trial")), of_trials]
  own <- intersect(c(own_columns("trials"), own), names(rows))
  # A condition may be given for words instead of trials.
  for (name in own[tolower(own) %in% c("condition", "given_condition")]) {
    rows$condition <- ifelse(is.na(rows$condition), as.character(rows[[name]]), rows$condition)
    if (all(rows$condition == rows[[name]], na.rm = TRUE)) own <- setdiff(own, name)
  }
  label <- if (is.null(rows[["label"]])) rep(NA, nrow(rows)) else rows[["label"]]
  label <- ifelse(is.na(label), rows$trial_label, label)
  label[is.na(label)] <- "unlabelled"
  # Effects are differences from the first level: irrelevant, where the study has it.
  known <- intersect(c("I", "R", "C"), label)
  rows$label <- factor(label, c(known, sort(setdiff(label, known))))

  left_out(intersect(own, ignored), "as `ignored` asks")
  own <- setdiff(own, ignored)
  is_outcome <- grepl(of_the_reader, own, ignore.case = TRUE)
  left_out(own[is_outcome], "named like a response or a measure; see `of_the_reader`")
  own <- own[!is_outcome]
  # Your column may be called `length` too, or have a name that no formula can hold.
  taken <- c(setdiff(names(rows), own), names(covariates), "outcome")
  safe <- tail(make.names(c(taken, own), unique = TRUE), length(own))
  for (at in which(safe != own)) cat("The column", own[at], "is called", safe[at], "here.\n")
  rows[safe] <- lapply(own, function(x) if (x %in% as_factors) factor(rows[[x]]) else rows[[x]])
  rows[names(covariates)] <- rows[covariates]
  is_number <- vapply(rows[safe], is.numeric, TRUE)
  wanted <- c("condition", "label", safe[!is_number], safe[is_number], names(covariates))
  structure(rows, wanted = setdiff(wanted, ignored))
}

# ---- The terms that the rows can support ----

varies_within <- function(rows, name, outer) {
  n_values(cell_of(rows, c(outer, name))) > n_values(cell_of(rows, outer))
}

why_unusable <- function(name, rows) {
  values <- rows[[name]]
  is_known <- if (is.numeric(values)) is.finite(values) else !is.na(values)
  if (n_values(values[is_known]) < 2) return("unknown, or the same for all")
  # Fillers have no condition, and are no part of the comparison.
  if (name == "condition" && n_values(values) < sum(is_known) / 2) return("")
  if (mean(!is_known) > most_missing) return(sprintf("missing in %.0f%%", 100 * mean(!is_known)))
  if (is.numeric(values)) return("")
  for (unit in if (!name %in% c("condition", "label")) c("participant", "item")) {
    is_name <- !varies_within(rows, unit, name) && !varies_within(rows, name, unit)
    if (is_name) return(paste("another name for the", unit))
  }
  if (n_values(values) > most_levels) sprintf("text with over %d values", most_levels) else ""
}

usable <- function(rows, names) {
  why <- vapply(names, why_unusable, "", rows)
  for (each in setdiff(why, "")) left_out(names[why == each], each)
  names[why == ""]
}

# Two or three crossed factors of a factorial design: those whose cells are the conditions, or
# without conditions, those that vary within participants.
design_factors <- function(rows, fixed) {
  candidates <- setdiff(fixed, c("condition", "label", of_the_procedure))
  factors <- Filter(function(x) is.factor(rows[[x]]), candidates)
  factors <- if ("condition" %in% fixed) {
    Filter(function(name) !varies_within(rows, name, "condition"), factors)
  } else {
    Filter(function(name) varies_within(rows, name, "participant"), factors)
  }
  if (!length(factors) %in% 2:3) return(NULL)
  n_cells <- n_values(cell_of(rows, factors))
  is_crossed <- n_cells == prod(sapply(rows[factors], nlevels))
  if (is_crossed && (!"condition" %in% fixed || n_cells == nlevels(rows$condition))) factors
}

# Drops each term that the earlier ones determine, wholly or in part.
independent <- function(rows, terms) {
  kept <- character()
  for (term in terms) {
    design <- model.matrix(reformulate(c(kept, term)), rows)
    if (qr(design)$rank == ncol(design)) kept <- c(kept, term)
  }
  left_out(setdiff(terms, kept), "cannot be told apart from the other predictors")
  kept
}

# Adds the groups of the random intercepts, and names them in the attribute `groups`.
with_groups <- function(rows, design) {
  groups <- list(participant = "participant", item = "item")
  # A sentence's words share its label, so they are not independent evidence about it.
  if (!is.null(rows[["sentence"]])) groups$item_sentence <- c("item", "sentence")
  # These let the effect of the condition differ among participants and among items.
  if (length(design)) {
    groups$participant_condition <- c("participant", design)
    groups$item_condition <- c("item", design)
  }
  rows[names(groups)] <- lapply(groups, cell_of, rows = rows)
  n <- sapply(rows[names(groups)], n_values)
  outer <- sapply(groups, head, 1)
  is_new <- lengths(groups) == 1 | n > n[outer]
  is_fit <- (n[outer] > 1 | names(groups) == "item_sentence") & n < nrow(rows)
  why <- "only one, or one for each row; no claim extends to others"
  left_out(names(groups)[is_new & !is_fit], why)
  structure(rows, groups = names(groups)[is_new & is_fit])
}

# ---- Fitting ----

# The fullest model that the rows can support, and the spread of each numeric predictor, or NULL.
fit_model <- function(rows, wanted, outcome, is_binary) {
  rows <- rows[is.finite(rows[[outcome]]), ]
  if (n_values(rows[[outcome]]) < 2) {
    cat("Not fitted: the outcome does not vary.\n")
    return(NULL)
  }
  if (length(usable(rows, intersect("condition", wanted)))) {
    left_out(if (anyNA(rows$condition)) paste(sum(is.na(rows$condition)), "rows"), "no condition")
    rows <- rows[!is.na(rows$condition), ]
  } else {
    wanted <- setdiff(wanted, "condition")
  }
  fixed <- usable(rows, wanted)
  # Text may be a number with one stray cell, which a factor would hide.
  for (name in Filter(function(x) is.character(rows[[x]]), setdiff(fixed, "condition"))) {
    if (mean(!is.na(suppressWarnings(as.numeric(rows[[name]])))) > 0.5) {
      cat("Note:", name, "looks numeric, but is text in the tables, so it is a factor.\n")
    }
  }
  is_whole <- Reduce(`&`, lapply(rows[c(outcome, fixed)], function(x) !is.na(x) & !is.infinite(x)))
  left_out(if (!all(is_whole)) paste(sum(!is_whole), "rows"), "a predictor is missing")
  rows <- rows[is_whole, ]
  fixed <- usable(rows, fixed)

  # The optimiser needs like scales. The estimates are put back in the predictors' own units.
  numbers <- Filter(function(name) is.numeric(rows[[name]]), fixed)
  spreads <- vapply(rows[numbers], sd, 0)
  rows[numbers] <- lapply(rows[numbers], function(values) as.vector(scale(values)))
  factors <- setdiff(fixed, numbers)
  rows[factors] <- lapply(rows[factors], factor)
  design <- design_factors(rows, fixed)
  # With centred contrasts, a factor's effect is averaged over the levels of the others.
  for (name in design) {
    levels <- levels(rows[[name]])
    contrasts(rows[[name]]) <- contr.treatment(levels) - 1 / length(levels)
  }
  if (length(design)) {
    crossing <- paste(design, collapse = " * ")
    if ("condition" %in% fixed) cat("The condition is fitted as ", crossing, ".\n", sep = "")
    fixed <- c(crossing, setdiff(fixed, c("condition", design)))
  }
  fixed <- independent(rows, fixed)
  for (name in intersect(factors, c(design, fixed))) {
    cat(name, " is against ", levels(rows[[name]])[1], ".\n", sep = "")
  }
  rows <- with_groups(rows, c(design, intersect("condition", fixed)))
  random <- sprintf("(1 | %s)", attr(rows, "groups"))

  formula <- reformulate(c("1", fixed, random), outcome)
  cat(deparse(formula, width.cutoff = 500), "\n", nrow(rows), " rows\n", sep = "")
  model <- if (!length(random)) {
    if (is_binary) glm(formula, binomial, rows) else lm(formula, rows)
  } else if (is_binary) {
    control <- lme4::glmerControl("bobyqa", check.conv.singular = "ignore")
    lme4::glmer(formula, rows, binomial, control = control)
  } else {
    lme4::lmer(formula, rows, control = lme4::lmerControl(check.conv.singular = "ignore"))
  }
  list(model = model, spreads = spreads)
}

# Prints one model, and returns its fixed effects. A model that fails does not stop the others.
report_model <- function(rows, outcome, column) {
  is_binary <- is.logical(rows[[column]])
  wanted <- attr(rows, "wanted")
  rows[[outcome]] <- if (is_binary) rows[[column]] else log(rows[[column]])
  notes <- character()
  fit <- tryCatch(
    withCallingHandlers(fit_model(rows, wanted, outcome, is_binary), warning = function(w) {
      notes <<- c(notes, conditionMessage(w))
      invokeRestart("muffleWarning")
    }),
    error = function(e) cat("Not fitted: ", conditionMessage(e), "\n", sep = "")
  )
  if (is.null(fit)) return(NULL)
  model <- fit$model
  effects <- coef(summary(model))
  numbers <- names(fit$spreads)[names(fit$spreads) %in% rownames(effects)]
  effects[numbers, 1:2] <- effects[numbers, 1:2] / fit$spreads[numbers]
  printCoefmat(effects, signif.stars = FALSE)
  if (inherits(model, "merMod")) {
    print(lme4::VarCorr(model))
    if (lme4::isSingular(model)) notes <- c(notes, "singular fit: a variance is estimated as 0")
  }
  for (note in notes) cat("Note: ", note, "\n", sep = "")
  data.frame(
    outcome = outcome, term = rownames(effects), estimate = effects[, 1],
    std_error = effects[, 2], statistic = effects[, 3], words = nobs(model),
    notes = paste(notes, collapse = "; "), row.names = NULL
  )
}

# `outcomes` and `covariates` give the column for each name. Durations are fitted as logarithms.
report_models <- function(rows, unit, outcomes, own, covariates, region = NA) {
  title <- paste0(rows$task[1], ", ", if (is.na(region)) unit else paste("region", region))
  cat("\n==== ", title, " ====\n", sep = "")
  rows <- with_predictors(rows, own, covariates)
  do.call(rbind, lapply(names(outcomes), function(outcome) {
    cat("\n== ", title, ": ", outcome, " ==\n", sep = "")
    effects <- report_model(rows, outcome, outcomes[[outcome]])
    if (!is.null(effects)) cbind(task = rows$task[1], effects, unit = unit, region = region)
  }))
}

report_regions <- function(regions, words) {
  own <- own_columns("words")
  regions <- with_words_columns(regions, words, region_of(words, regions), c(own, "label"))
  names <- unique(regions$region[order(ave(regions$word, regions$region))])
  left_out(sprintf("region %s", names[-seq_len(most_regions)]), "see `most_regions`")
  outcomes <- c(
    log_first_fixation = "first_fixation_ms", log_first_pass = "first_pass_ms",
    log_go_past = "go_past_ms", log_region_time = "total_time_ms",
    region_skipped = "skipped", regressed_out = "regressed_out"
  )
  do.call(rbind, lapply(head(names, most_regions), function(name) {
    rows <- regions[regions$region == name, ]
    report_models(rows, "regions", outcomes, own, c(length = "letters"), name)
  }))
}

report_sentences <- function(sentences, words) {
  own <- own_columns("words")
  owner <- row_in(words, sentences, c("participant", "trial", "sentence"))
  outcomes <- c(log_sentence_time = "total_time_ms", log_sentence_first_pass = "first_pass_ms")
  sentences <- with_words_columns(sentences, words, owner, own)
  report_models(sentences, "sentences", outcomes, own, c(length = "word_count"))
}

report_task <- function(task) {
  of_task <- function(rows) if (task %in% rows$task) rows[rows$task == task, ]
  rbind(
    report_models(
      of_task(words), "words",
      c(log_total_time = "total_time_ms", log_gaze_duration = "first_pass_ms", skipped = "skipped"),
      own_columns("words"), c(length = "word_length", position = "word_in_sentence")
    ),
    if (task %in% regions$task) report_regions(of_task(regions), of_task(words)),
    if (task %in% sentences$task) report_sentences(of_task(sentences), of_task(words))
  )
}

folder <- script_folder()
source(file.path(folder, "read_table.R"))
codebook <- read_table("codebook", folder)
trials <- exported("trials")
all_words <- exported("words")
words <- rows_to_model(all_words)
regions <- rows_to_model(exported("regions"))
sentences <- rows_to_model(exported("sentences"))
cat(nrow(words), "of", nrow(all_words), "words are in included trials with gaze on the text.\n")
if (any(words$source %in% c("simulated", "mouse"))) {
  cat("THIS IS NOT REAL GAZE. Its source is:", unique(words$source), "\n")
}
if (!nrow(words)) cat("There is nothing to fit. See status, exclusion and word_count in trials.\n")
estimates <- do.call(rbind, lapply(unique(words$task), report_task))

out <- commandArgs(trailingOnly = TRUE)
if (length(out) && !is.null(estimates)) write.csv(estimates, out[1], row.names = FALSE)
if (nrow(words) && is.null(estimates)) stop("No model could be fitted.", call. = FALSE)
