from featcomb_app.cli.main import run

run()
