# R's answers for varied linear models and their diagnostics, so that the tests need no R.
# Run from the project's root: Rscript tests/r/linear.R
# Needs Debian's r-base-core, r-cran-car, r-cran-lmtest, r-cran-sandwich and r-cran-jsonlite.
suppressMessages({library(car); library(lmtest); library(sandwich)})
set.seed(20270102)
n <- 48
d <- data.frame(a = round(runif(n, 1, 10), 2), b = round(rnorm(n, 50, 12), 1),
                g = sample(c("east", "north", "west"), n, TRUE), k = sample(c(10, 20, 30), n, TRUE),
                w = round(runif(n, 0.5, 4), 2))
d$c <- round(d$b / 5 + rnorm(n), 2)
d$twice <- d$a + 2 * d$b
d$y <- round(20 + 1.5 * d$a + 0.1 * d$a^2 + 0.2 * d$b + 3 * (d$g == "west") + rnorm(n, 0, 1 + d$a / 3), 2)
new <- d[c(5, 17), ]
new$a <- c(5.25, 4.75)

case <- function(formula, options, weighted = FALSE, robust = FALSE, level = 0.95, checks = FALSE, rows = n) {
  d <- d[seq_len(rows), ]
  environment(formula) <- environment()
  m <- if (weighted) lm(formula, d, weights = w) else lm(formula, d)
  s <- summary(m)
  v <- if (robust) vcovHC(m, "HC3") else vcov(m, complete = FALSE)
  out <- list(options = options, rows = rows, coef = unname(coef(m)),
              table = unname(cbind(unclass(coeftest(m, v))[rownames(v), , drop = FALSE],
                                   coefci(m, level = level, vcov. = v)[rownames(v), , drop = FALSE])),
              r_squared = s$r.squared, adj_r_squared = s$adj.r.squared, residual_se = s$sigma,
              f = if (robust) waldtest(m, lm(y ~ 1, d, weights = m$weights), vcov = v)$F[2] else unname(s$fstatistic[1]),
              df = unname(s$fstatistic[2:3]), fitted = unname(fitted(m)), leverage = unname(hatvalues(m)),
              studentised = unname(rstudent(m)), cook = unname(cooks.distance(m)), aic = AIC(m))
  out$f_p <- pf(out$f, out$df[1], out$df[2], lower.tail = FALSE)
  if (!robust && !anyNA(coef(m))) {
    spread <- if (weighted) mean(d$w) else 1
    out$prediction <- unname(predict(m, new, interval = "prediction", level = level, weights = spread))
    out$mean <- unname(predict(m, new, interval = "confidence", level = level))
  }
  if (checks) {
    numeric <- Filter(function(name) is.numeric(d[[name]]), attr(terms(m), "term.labels"))
    squares <- sapply(numeric, function(name) {
      bends <- sprintf(". ~ . + I((%s - mean(%s))^%d)", name, name, 2:3)
      sapply(bends, function(bend) anova(m, update(m, as.formula(bend)))$`Pr(>F)`[2])
    })
    dw <- dwtest(m, alternative = "two.sided", exact = FALSE)
    normal <- shapiro.test(resid(m))
    out$checks <- list(
      curvature = unname(c(squares, resettest(m, 2:3, "fitted")$p.value)),
      spread = unname(c(bptest(m, ~ fitted(m))$p.value, if (length(coef(m)) > 2) bptest(m)$p.value,
                        bptest(m, ~ I(scale(d[numeric])^2))$p.value)),
      shapiro = unname(c(normal$statistic, normal$p.value)), dw = unname(c(dw$statistic, dw$p.value)),
      outlier = unname(c(max(abs(rstudent(m))), outlierTest(m)$p[1] * rows)),
      vif = if (length(attr(terms(m), "term.labels")) > 1) unname(as.matrix(vif(m))[, 1]),
      dfbeta = unname(dfbeta(m)))
  }
  out
}

cases <- list(
  line = case(y ~ a, list(y = "y", x = "a"), checks = TRUE),
  few_rows = case(y ~ a, list(y = "y", x = "a"), checks = TRUE, rows = 10),
  several = case(y ~ a + b + c, list(y = "y", x = c("a", "b", "c")), checks = TRUE),
  categories = case(y ~ a + g + b, list(y = "y", x = c("a", "g", "b"), confidence = 90), level = 0.9, checks = TRUE),
  numbers_as_categories = case(y ~ factor(k) + a, list(y = "y", x = c("category(k)", "a"))),
  no_intercept = case(y ~ 0 + a + b, list(y = "y", x = c("a", "b"), no_intercept = TRUE)),
  no_intercept_categories = case(y ~ 0 + g + a, list(y = "y", x = c("g", "a"), no_intercept = TRUE)),
  cubic = case(y ~ a + I(a^2) + I(a^3), list(y = "y", x = "a", model = "cubic")),
  quadratic_in_two = case(y ~ a + I(a^2) + b + I(b^2), list(y = "y", x = c("a", "b"), model = "quadratic")),
  lone_square = case(y ~ I(a^2) + b, list(y = "y", x = c("a^2", "b"))),
  product = case(y ~ a + b + a:b, list(y = "y", x = c("a", "b", "a*b"))),
  slopes_by_category = case(y ~ a + g + a:g, list(y = "y", x = c("a", "g", "a*g"))),
  slopes_within_category = case(y ~ g + g:a, list(y = "y", x = c("g", "g*a"))),
  logs = case(log(y) ~ log(a) + sqrt(b), list(y = "log(y)", x = c("log(a)", "sqrt(b)"))),
  repeated = case(y ~ a + b + twice + c, list(y = "y", x = c("a", "b", "twice", "c"))),
  weighted = case(y ~ a + g, list(y = "y", x = c("a", "g"), weights = "w"), weighted = TRUE),
  robust = case(y ~ a + b + g, list(y = "y", x = c("a", "b", "g"), robust = TRUE), robust = TRUE),
  weighted_robust = case(y ~ a + b, list(y = "y", x = c("a", "b"), weights = "w", robust = TRUE), TRUE, TRUE))
nested <- anova(lm(y ~ a, d), lm(y ~ a + g + b, d))
curve <- nls(y ~ p * exp(q * a), d, list(p = 30, q = 0.05), control = list(tol = 1e-8))
jsonlite::write_json(
  list(data = d, new = new, cases = cases, nested = c(nested$F[2], nested$`Pr(>F)`[2]),
       exponential = list(table = unname(coef(summary(curve))), aic = AIC(curve)), anscombe = anscombe),
  "tests/r/linear.json", digits = NA, dataframe = "columns", auto_unbox = TRUE, na = "null", null = "null")
