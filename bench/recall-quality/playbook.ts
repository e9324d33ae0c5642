/**
 * Lessons as a team would write them for the projects of the real runs, one to an area. They are model-written,
 * from the list of areas alone and before any task was read.
 *
 * `area` labels the questions: a lesson is right for a task when it matches a file that the run's patch changed,
 * or an action that the benchmark's answer key requires.
 */
export interface Entry {
  project: string;
  area: RegExp;
  title: string;
  when: string;
  content: string;
}

const of =
  (project: string) =>
  ([area, title, when, content]: [RegExp, string, string, string]): Entry => ({
    project,
    area,
    title,
    when,
    content,
  });

const django = of("django");
const sympy = of("sympy");
const sphinx = of("sphinx");
const sklearn = of("scikit-learn");
const astropy = of("astropy");
const retail = of("tau2-retail");
const airline = of("tau-airline");

export const PLAYBOOK: Entry[] = [
  django([
    /contrib\/admin\//,
    "Admin changes need the admin suites",
    "Changing the admin: ModelAdmin, inlines, the changelist, list filters or readonly fields",
    "Run admin_views, admin_changelist and admin_inlines. Check permissions on every new path, and add a system check for a new option.",
  ]),
  django([
    /contrib\/auth\//,
    "Keep old credentials valid",
    "Changing authentication: users, passwords, reset tokens, permissions, login backends",
    "Existing password hashes and tokens must go on working. Run auth_tests, with a custom user model too.",
  ]),
  django([
    /core\/management/,
    "Test a management command both ways",
    "Changing a management command, manage.py or its arguments",
    "call_command and the command line parse options differently. Cover both, in user_commands and admin_scripts.",
  ]),
  django([
    /db\/backends/,
    "Backend differences go behind feature flags",
    "Changing a database backend, its schema editor or its dbshell client: SQLite, PostgreSQL, MySQL, Oracle",
    "Add a flag to DatabaseFeatures and leave vendor names out of shared code. Run the backends and schema suites.",
  ]),
  django([
    /db\/migrations/,
    "Migrations must run backwards too",
    "Changing migrations: makemigrations, the autodetector, the optimizer, operations or the serializer",
    "Test each operation forwards and backwards, and check that the generated migration file imports what it uses.",
  ]),
  django([
    /db\/models\/(?:sql|query)/,
    "Read the SQL that a queryset makes",
    "A QuerySet gives the wrong SQL or rows: filter, exclude, order_by, values, union, joins, Q objects",
    "Print str(queryset.query) before and after. Clone a Query before changing it. Run queries and ordering.",
  ]),
  django([
    /db\/models\/(?:expressions|aggregates|functions)/,
    "Expressions must resolve their output field",
    "Changing expressions, annotations or aggregates: F, Subquery, Case, Window, Count, database functions",
    "Check output_field and the GROUP BY columns. Run expressions, annotations and aggregation.",
  ]),
  django([
    /db\/models\/fields/,
    "A model field must still deconstruct",
    "Changing a model field: ForeignKey, ManyToManyField, FileField, JSONField, choices",
    "Keep deconstruct(), to_python() and the field's checks in step. Run model_fields and invalid_models_tests.",
  ]),
  django([
    /django\/forms\//,
    "Test forms bound and unbound",
    "Changing forms: form fields, widgets, ModelForm, formsets, validation",
    "Initial data, cleaned_data and rendering take different paths in a bound form. Run forms_tests and model_forms.",
  ]),
  django([
    /django\/template\//,
    "Mind autoescaping in templates",
    "Changing the template engine, a template filter or a tag",
    "Test with autoescape on and off, and with lazy strings. Run template_tests.",
  ]),
  django([
    /django\/urls\//,
    "resolve and reverse must agree",
    "Changing URL routing: patterns, converters, resolve or reverse",
    "A change to one needs the same in the other. Run urlpatterns and urlpatterns_reverse.",
  ]),
  django([
    /utils\/autoreload/,
    "The autoreloader must survive odd modules",
    "Changing the development server's autoreloader or the files that it watches",
    "Modules may lack a spec or a file. Test StatReloader and WatchmanReloader in utils_tests.",
  ]),
  django([
    /utils\/(?:date|times)/,
    "Test dates at their edges",
    "Parsing or formatting dates, times and durations",
    "Cover years below 1000, negative durations and aware datetimes, with USE_TZ on and off.",
  ]),

  sympy([
    /sympy\/printing/,
    "Every printer needs its own method",
    "An expression prints wrongly: latex, pretty, str, mathml or generated code",
    "Add or mend the _print_ method in that printer, mind precedence and parentheses, and compare the other printers.",
  ]),
  sympy([
    /sympy\/polys/,
    "Check a polynomial's domain",
    "Changing polynomials: Poly, factor, monomials, generators, domains",
    "Test over ZZ, QQ and EX, and keep the dense representation free of leading zeros.",
  ]),
  sympy([
    /sympy\/sets/,
    "Set membership can be undecided",
    "Changing sets: Interval, FiniteSet, Union, Intersection, Complement, contains",
    "With symbols the answer may be unknown. Return an unevaluated result and never guess False.",
  ]),
  sympy([
    /sympy\/simplify/,
    "Simplification must keep the value",
    "simplify, trigsimp or another simplification gives a wrong result or raises",
    "Substitute random numbers, complex ones too, before and after, and compare.",
  ]),
  sympy([
    /sympy\/combinatorics/,
    "Test permutations in both forms",
    "Changing combinatorics: permutations, cycles, groups, homomorphisms",
    "Cover array form and cyclic form, and the identity.",
  ]),
  sympy([
    /sympy\/parsing/,
    "Parsers must keep the grouping",
    "Parsing text into an expression: parse_expr, LaTeX or Mathematica input",
    "Compare with evaluate=False, so that lost brackets show.",
  ]),
  sympy([
    /sympy\/core/,
    "A change to the core reaches everything",
    "Changing the core: Basic, Expr, Symbol, Add, Mul, Pow, numbers, equality, assumptions, evalf, subs",
    "Keep hash and equality consistent, return NotImplemented for unknown types, and run all of sympy/core.",
  ]),
  sympy([
    /sympy\/tensor/,
    "Test arrays of rank zero",
    "Changing tensors, N-dimensional arrays or Indexed objects",
    "Cover empty and scalar arrays, dense and sparse.",
  ]),

  sphinx([
    /ext\/autodoc/,
    "Autodoc tests need a target module",
    "Changing autodoc: automodule, autoclass, members, signatures, type hints, mocks",
    "Add a module under the ext-autodoc test root and assert on the generated reST lines.",
  ]),
  sphinx([
    /sphinx\/domains/,
    "Assert on the doctree for a domain",
    "Changing a domain (Python, C, C++, std): its directives, roles or cross-references",
    "Parse a snippet and use assert_node. Check that the reference resolves.",
  ]),
  sphinx([
    /builders\/linkcheck/,
    "Check links against a local server",
    "Changing linkcheck: broken links, anchors, redirects",
    "Tests must not use the network. Start the test HTTP server and assert on output.json.",
  ]),
  sphinx([
    /ext\/napoleon/,
    "Napoleon has two docstring styles",
    "Changing napoleon's handling of Google or NumPy docstrings",
    "Make the change in both parsers, and respect the napoleon_use settings.",
  ]),

  sklearn([
    /model_selection/,
    "Splitters must be repeatable",
    "Changing cross-validation, splitters or grid search",
    "Pass random_state through check_random_state, and test with and without shuffle.",
  ]),
  sklearn([
    /sklearn\/(?:compose|pipeline)/,
    "Composites must pass names and parameters on",
    "Changing Pipeline, FeatureUnion or ColumnTransformer",
    "Test with a DataFrame, with an empty selection and with passthrough.",
  ]),
  sklearn([
    /linear_model/,
    "Test every solver",
    "Changing a linear model: logistic regression, ridge, lasso, Huber",
    "Parametrise the test over solvers, and over dense and sparse input.",
  ]),
  sklearn([
    /sklearn\/ensemble/,
    "Ensembles must keep warm_start",
    "Changing an ensemble: forests, gradient boosting, voting, bagging",
    "Check that fitting in two parts equals fitting once, and test early stopping.",
  ]),
  sklearn([
    /feature_extraction/,
    "Vectorizers must handle Unicode",
    "Changing text feature extraction: CountVectorizer, TF-IDF, tokenizing, accents",
    "Test with a given vocabulary and with combining characters.",
  ]),

  astropy([
    /astropy\/io\/fits/,
    "FITS must round-trip",
    "Changing FITS files: headers, cards, HDUs",
    "Write, read back and compare, with long string values too.",
  ]),
  astropy([
    /astropy\/io\/ascii/,
    "ASCII tables must round-trip",
    "Reading or writing a table as ASCII: HTML, RST, CDS, QDP, CSV",
    "Test the reader and the writer together, with formats and units.",
  ]),
  astropy([
    /astropy\/units/,
    "Quantity must defer to other types",
    "Changing units or Quantity",
    "Return NotImplemented for a foreign type, and keep the dtype.",
  ]),

  retail([
    /^return_delivered/,
    "One return to an order",
    "A customer wants to return delivered items, or get a refund for them",
    "Collect every item first. The refund goes to the original payment method or a gift card.",
  ]),
  retail([
    /^exchange_delivered|^modify_pending_order_items/,
    "Collect every swap before making one",
    "A customer wants to exchange or modify an item for another size, colour or option",
    "It can be done once for an order, and only within one product. Check availability and confirm the price difference.",
  ]),
  retail([
    /^cancel_pending/,
    "Only a pending order can be cancelled",
    "A customer wants to cancel an order",
    "Check the status, ask for the reason, and get a clear yes.",
  ]),
  retail([
    /_address$/,
    "An order's address is apart from the account's",
    "A customer has moved, or wants to change a shipping address",
    "Ask whether the default address, the pending orders or both are to change.",
  ]),
  retail([
    /_order_payment$/,
    "A gift card must cover the total",
    "A customer wants to switch the payment method of an order",
    "Check the balance first. A payment cannot be split.",
  ]),

  airline([
    /^cancel_reservation/,
    "Check the rules before cancelling",
    "A traveller wants to cancel a reservation or flight and get a refund",
    "The tool does not check them: look at the booking time, the cabin and the insurance.",
  ]),
  airline([
    /^update_reservation_flights/,
    "Send every segment when changing a flight",
    "A traveller wants to change a flight or its date, or upgrade or downgrade the cabin",
    "Include the segments that stay. Basic economy flights cannot be changed.",
  ]),
  airline([
    /^book_reservation/,
    "Payments must add up to the fare",
    "A traveller wants to book a new flight",
    "Work out the total for all passengers, then split it among certificate, gift cards and card.",
  ]),
  airline([
    /_baggages$/,
    "Bags can be added but not removed",
    "A traveller wants to add checked bags or luggage",
    "The free allowance depends on membership and cabin.",
  ]),
  airline([
    /_passengers$/,
    "The number of passengers is fixed",
    "A traveller wants to change a passenger's name or details",
    "Send the whole list, with dates of birth.",
  ]),
  airline([
    /^send_certificate/,
    "Confirm the facts before compensating",
    "A traveller complains of a delayed flight and asks for compensation",
    "Check the flight's status and the membership before offering a certificate.",
  ]),
];
